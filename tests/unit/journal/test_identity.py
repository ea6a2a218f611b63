"""Any swap, on any tree, followed by its undo, changes nothing."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from paddlemate.changes.transaction import transaction
from paddlemate.changes.undo import undo
from paddlemate.model.errors import Failure
from paddlemate.model.text import say
from paddlemate.system import files
from support.environments import fingerprint
from support.properties import FEW_AND_MANY, seeded

# Few names, so that a file often meets a folder of its name.
NAMES = st.sampled_from(["a", "b.py", "__pycache__", "b.cpython-311.pyc", "飞 桨", "\udcff"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
TREES = st.dictionaries(PATHS, st.sampled_from(["file", "program", "link", "folder"]), max_size=6)


def plant(root, tree, text):
    root.mkdir(parents=True, exist_ok=True)
    for name, kind in tree.items():
        path = root / name
        if files.exists(path) or any(p.is_symlink() or p.is_file() for p in path.parents):
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "folder":
            path.mkdir(0o700)
        elif kind == "link":
            path.symlink_to("a")
        else:
            path.write_text(text)
            path.chmod(0o755 if kind == "program" else 0o444)


@pytest.mark.parametrize("rounds", FEW_AND_MANY)
def test_apply_then_undo_is_the_identity(rounds, monkeypatch):
    swaps = st.lists(st.tuples(TREES, st.lists(PATHS, max_size=4)), min_size=1, max_size=2)

    @settings(seeded, max_examples=rounds, phases=[Phase.generate])
    @given(TREES, swaps)
    def check(old, swaps):
        apply_and_undo(old, swaps, monkeypatch)

    check()


def apply_and_undo(old, swaps, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("PADDLEMATE_HOME", f"{folder}/state")
        prefix, site = Path(folder, "env"), "lib/python3.11/site-packages"
        plant(prefix / site, old, "old")
        states, changes = [fingerprint(prefix)], []
        for new, obsolete in swaps:
            try:
                with transaction(prefix, "install", say("unknown"), []) as work:
                    plant(work.staging / site, new, f"new {len(changes)}")
                    work.swap(str(prefix / site / name) for name in obsolete)
            except (Failure, OSError):
                assert fingerprint(prefix) == states[-1]
            else:
                changes.append(work.change)
                states.append(fingerprint(prefix))

        for change, state in zip(reversed(changes), reversed(states[:-1]), strict=True):
            undo(change)
            assert fingerprint(prefix) == state
