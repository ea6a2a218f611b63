"""Which files go when a package is removed."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from paddlemate.model.environment import Distribution
from paddlemate.model.errors import Failure
from paddlemate.model.text import say
from paddlemate.system import files, layout


def files_to_remove(
    leaving: Sequence[Distribution],
    installed: Sequence[Distribution],
    prefix: Path,
    keep_additions: bool = False,
) -> set[str]:
    """Keeps a file that a remaining package also owns."""
    doomed: set[str] = set()
    for distribution in leaving:
        owned = set(_recorded(distribution))
        for folder in {os.path.dirname(path) for path in owned}:
            if not (Path(folder).is_relative_to(prefix) and files.is_inside(folder, prefix)):
                raise Failure("unsafe-path", say("error.outside-environment", path=folder))
            # Links to CUDA libraries would point a different build at the wrong version.
            links = filter(
                layout.CUDA_LIBRARY_NAME.fullmatch, files.names_in(folder) if folder.endswith("libs") else ()
            )
            doomed.update(path for name in links if os.path.islink(path := os.path.join(folder, name)))
        doomed |= owned
        doomed.update(files.files_below(distribution.metadata_path))
    if keep_additions:
        doomed.difference_update([path for path in doomed if _is_addition(path)])
    if doomed:
        for distribution in installed:
            if distribution not in leaving:
                doomed.difference_update(_recorded(distribution))
    return doomed


def _is_addition(path: str) -> bool:
    name = os.path.basename(path)
    is_cuda_link = layout.CUDA_LIBRARY_NAME.fullmatch(name) and os.path.islink(path)
    return bool(is_cuda_link) or name.startswith(layout.PRELOAD_PREFIX)


def _recorded(distribution: Distribution) -> Iterator[str]:
    site = os.path.dirname(distribution.metadata_path)
    for row in layout.record_rows(distribution.metadata_path):
        if row and row[0]:
            yield os.path.normpath(os.path.join(site, row[0]))
