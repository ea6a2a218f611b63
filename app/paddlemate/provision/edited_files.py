"""Files that the user has edited in the packages that a plan removes or replaces."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from paddlemate.environments.integrity import FileChecker
from paddlemate.environments.records import Entry
from paddlemate.model.environment import Distribution, EnvironmentFacts
from paddlemate.model.events import Monitor
from paddlemate.model.plan import Step
from paddlemate.model.text import say
from paddlemate.system import layout


def edited_file_steps(
    leaving: Sequence[Distribution], facts: EnvironmentFacts | None, monitor: Monitor
) -> list[Step]:
    """One for each package, with every file."""
    return [
        Step(say("step.edited-files", package=distribution.label, files=paths))
        for distribution, paths in (edited_files(leaving, facts, monitor) if facts else {}).items()
    ]


def edited_files(
    leaving: Sequence[Distribution], facts: EnvironmentFacts, monitor: Monitor
) -> dict[Distribution, list[str]]:
    """Those whose size or hash is not the recorded one. Another package's copy of a file is no edit."""
    checker = partial(FileChecker, Path(facts.environment.path), (), monitor)
    changed = {each: _changed(checker(), each, _entries(each)) for each in leaving}
    edited = {path for paths in changed.values() for path in paths}
    for owner in facts.own_distributions if edited else ():
        if claimed := [entry for entry in _entries(owner) if entry.path in edited]:
            edited -= {entry.path for entry in claimed} - _changed(checker(), owner, claimed)
    return {each: sorted(paths & edited) for each, paths in changed.items() if paths & edited}


def _changed(checker: FileChecker, distribution: Distribution, entries: Sequence[Entry]) -> set[str]:
    checker.thoroughly(distribution, entries, hashes=True)
    # A binary that is shorter than it was has been damaged, not edited.
    binaries = {entry.path for entry in entries if entry.is_binary}
    return {path for each in checker.damage for path in (*each.changed, *(set(each.cut_short) - binaries))}


def _entries(distribution: Distribution) -> list[Entry]:
    """With scripts and data outside the site folder, which a diagnosis leaves out."""
    site = os.path.dirname(distribution.metadata_path)
    rows = (row for row in layout.record_rows(distribution.metadata_path) if len(row) == 3)
    return [
        Entry(
            name.replace(os.sep, "/"),
            os.path.normpath(os.path.join(site, name)),
            digest,
            int(size) if size.isdecimal() else None,
        )
        for name, digest, size in rows
        if digest and not name.endswith(".pyc")
    ]
