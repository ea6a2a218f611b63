"""A plan names every edited file that it takes away."""

import pytest

from support.cli import paddlemate
from support.environments import add_wheel, fingerprint, rewrite, site, venv
from support.fakes import cpu_wheel
from support.index import only_index, wheel

PARTS = {f"paddle/part_{number}.py": "VALUE = 1\n" for number in range(9)}
UPGRADE = ["install", "paddle==3.2.2", "--device", "cpu", "--env"]


@pytest.fixture
def prefix(index, monkeypatch, home, tmp_path):
    for version in ("3.1.1", "3.2.2"):
        index.publish("simple", *cpu_wheel(version, PARTS))
    for name in ("numpy", "setuptools"):
        index.publish("simple", *wheel(name, "1.26", {f"{name}.py": ""}))
    only_index(monkeypatch, f"{index.url}/simple")
    (home / "state/cache").unlink()
    prefix = venv(tmp_path / "env")
    assert paddlemate("install", "paddle==3.1.1", "--device", "cpu", "--yes", "--env", prefix)["changed"]
    return prefix


def edit(prefix):
    """Longer, shorter, and of the same size; and a script, which lies outside the site folder."""
    paths = [*(site(prefix) / name for name in list(PARTS)[1:]), prefix / "bin/paddle"]
    for number, path in enumerate(paths):
        rewrite(path, [b"VALUE = 100\n", b"V = 1\n", b"VALUE = 2\n"][number % 3])
    return paths


@pytest.mark.parametrize("command", [UPGRADE, ["repair", "--only", "install-corrupt", "--env"]])
def test_every_edited_file_is_in_the_plan(prefix, command):
    paths = edit(prefix)

    plan = paddlemate(*command, prefix, "--dry-run").plan

    assert [path for path in paths if str(path) not in plan] == []
    assert "part_0.py" not in plan


def test_undo_restores_the_edits(prefix):
    paths = edit(prefix)
    before = fingerprint(prefix)
    assert paddlemate(*UPGRADE, prefix, "--yes")["changed"]

    assert str(paths[0]) in paddlemate("undo", "--env", prefix, "--yes").plan
    assert fingerprint(prefix) == before


def test_another_packages_copy_of_a_file_is_no_edit(prefix):
    add_wheel(prefix, wheel("rival", "1.0", {"paddle/part_0.py": "RIVAL = True\n"}))

    assert "edited" not in paddlemate(*UPGRADE, prefix, "--dry-run").plan
