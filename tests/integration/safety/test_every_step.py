"""Whatever goes wrong at whichever step, undo brings every byte back.

A seeded sample of the steps runs by default, and all of them with `-m slow`. `-rP` prints how many.
"""

from functools import partial
from itertools import accumulate, count
from random import Random

import pytest

from paddlemate.changes import journal
from paddlemate.changes.lock import environment_lock
from paddlemate.changes.transaction import transaction
from paddlemate.model.events import Monitor
from paddlemate.model.install import InstallRequest
from paddlemate.model.text import say
from paddlemate.workflows import history, install, interruptions
from paddlemate.workflows.install_choice import propose
from support.environments import fingerprint, site
from support.faults import FAULTS, run_with_fault


def installing(**place):
    plan = install.plan(
        propose(InstallRequest(spec="paddle==3.2.2", device="cpu", **place), Monitor()), Monitor()
    )
    return partial(install.apply, plan, Monitor())


def repairing(prefix):
    """Two fixes as one change, with every kind of action that a repair has."""
    stale = prefix.parent / "base/Library/bin/pythoncom311.dll"
    stale.parent.mkdir(parents=True)
    stale.write_bytes(b"stale")

    def fix(text, extending=None):
        with transaction(prefix, "repair", say("unknown"), [], extending=extending) as work:
            staged = work.staging / site(prefix).relative_to(prefix) / "paddle/__init__.py"
            staged.parent.mkdir(parents=True)
            staged.write_text(text)
            work.swap([str(prefix / "bin/paddle")])
            if extending:
                work.set_aside_outside(str(stale), str(prefix.parent / "base"))
                work.write_kernel_spec(prefix.parent / "jupyter/kernels/env/kernel.json", "{}")
        return work.change

    def repair():
        with environment_lock(prefix):
            fix("the second fix", fix("a fix"))

    return repair


CASES = [
    pytest.param(kind, fault, steps, marks=[] if steps == "sample" else pytest.mark.slow)
    for kind in ("install", "new", "repair")
    for fault in FAULTS
    for steps in ("sample", "all")
    if steps == "all" or kind == "repair" or fault != "read-only"
]
for_every_case = pytest.mark.parametrize(("change", "fault", "steps"), CASES, indirect=["change"])


def step_numbers(steps, widest_gap, seed):
    random = Random(seed)
    return accumulate(random.randint(1, widest_gap if steps == "sample" else 1) for _ in count())


@pytest.fixture
def change(request, older_env):
    """What makes it, and its environment."""
    new = older_env.parent / "not yet/there"
    if request.param == "repair":
        return repairing(older_env), older_env
    if request.param == "new":
        return installing(new=str(new)), new
    return installing(env=str(older_env)), older_env


def undo(prefix):
    if journal.newest(prefix):
        history.apply_undo(history.plan_undo(str(prefix)), Monitor())


def is_noticed(prefix):
    return [change.prefix for change in interruptions.interrupted()] == [str(prefix)]


def files_in(listing):
    return {name: entry for name, entry in listing.items() if entry[1] is not None}


@for_every_case
def test_a_change_that_fails_at_any_step_is_undone(change, older_env, small_index, fault, steps, request):
    (make, prefix), place = change, older_env.parent
    before = fingerprint(place)
    make()
    undo(prefix)
    small_index.shutdown()
    small_index.server_close()

    for tried, step in enumerate(step_numbers(steps, 15 if fault == "quota" else 30, request.node.name)):
        ending = run_with_fault(make, fault, step)
        newest, now = journal.newest(prefix), fingerprint(place)
        if newest and newest.unfinished:
            assert is_noticed(prefix) or files_in(now) == files_in(before), step
        elif newest is None:
            assert (now, ending != "done") == (before, True), step
        undo(prefix)
        assert (fingerprint(place), interruptions.interrupted()) == (before, []), step
        if ending is None:
            print(request.node.name, tried)
            break
    assert tried >= (3 if steps == "sample" else 30)


@for_every_case
def test_an_undo_that_fails_at_any_step_can_be_repeated(change, older_env, fault, steps, request):
    (make, prefix), place = change, older_env.parent
    before = fingerprint(place)

    for tried, step in enumerate(step_numbers(steps, 5 if fault == "quota" else 20, request.node.name)):
        make()
        made = fingerprint(place)
        ending = run_with_fault(partial(undo, prefix), fault, step)
        assert is_noticed(prefix) or files_in(fingerprint(place)) in (files_in(before), files_in(made)), step
        undo(prefix)
        assert (fingerprint(place), interruptions.interrupted()) == (before, []), step
        if ending is None:
            print(request.node.name, tried)
            break
    assert tried >= (2 if steps == "sample" else 5)
