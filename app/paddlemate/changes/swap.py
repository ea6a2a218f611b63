"""Renames old files aside and staged files in. Undo needs nothing but this record and the disk."""

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from paddlemate.changes import bytecode
from paddlemate.changes.stamps import Stamp, stamp_of, stamps_below
from paddlemate.model.errors import Failure
from paddlemate.model.text import first_few, say
from paddlemate.system import files


class Swap(Struct, frozen=True, tag="swap"):
    """All paths are relative to `root`, and on its volume."""

    root: str
    staging: str
    backup: str
    set_aside: tuple[str, ...]
    placed: dict[str, Stamp]
    folders_made: tuple[str, ...]  # parents first
    folders_emptied: dict[str, int]  # with their modes, parents first

    @property
    def paths(self) -> Iterator[str]:
        yield from (self.staging, self.backup, *self.set_aside, *self.placed)
        yield from (*self.folders_made, *self.folders_emptied)

    def apply(self) -> None:
        for path in self.set_aside:
            _move(self._at(path), self._at(self.backup, path))
        for folder in reversed(self.folders_emptied):
            _remove_if_empty(self._at(folder))
        for path in self.placed:
            _move(self._at(self.staging, path), self._at(path))

    def check_undo(self, finished: bool, swapped_later: Collection[str]) -> None:
        kept = {path for path in self.set_aside if os.path.lexists(self._at(self.backup, path))}
        if finished and len(kept) < len(self.set_aside):
            raise Failure("undo-blocked", say("error.backup-gone", path=self._at(self.backup)))
        changed = [
            self._at(path)
            for path in sorted(kept | (self.placed.keys() - self.set_aside))
            if not (bytecode.is_bytecode(path) or path in swapped_later)
            and not (path in self.folders_made or path in self.folders_emptied)
            and stamp_of(self._at(path)) not in (None, self.placed.get(path))
        ]
        if changed:
            raise Failure("undo-blocked", say("error.changed-since", files=first_few(changed)))

    def undo(self) -> None:
        """Safe to repeat, and at any point of `apply`."""
        replaced = set(self.set_aside)
        # Where the old file is not in the backup, it is the one in place.
        ours = [p for p in self.placed if p not in replaced or os.path.lexists(self._at(self.backup, p))]
        for cached in bytecode.compiled_from(self._at(path) for path in ours):
            relative = os.path.relpath(cached, self.root)
            if relative not in replaced or os.path.lexists(self._at(self.backup, relative)):
                os.unlink(cached)
        for path in ours:
            if stamp_of(self._at(path)) == self.placed[path]:
                os.unlink(self._at(path))
        for folder in reversed(self.folders_made):
            _remove_if_empty(self._at(folder, bytecode.FOLDER))
            _remove_if_empty(self._at(folder))
        for folder, mode in self.folders_emptied.items():
            if not os.path.lexists(self._at(folder)):
                os.mkdir(self._at(folder))
                os.chmod(self._at(folder), mode)
        for path in self.set_aside:
            if os.path.lexists(self._at(self.backup, path)):
                if bytecode.is_bytecode(path):
                    Path(self._at(path)).unlink(missing_ok=True)
                _move(self._at(self.backup, path), self._at(path))

    def _at(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)


def plan_swap(root: Path, staging: Path, backup: Path, obsolete: Iterable[str]) -> Swap:
    """`obsolete` are absolute paths of files to take away. Files in the way of staged ones go too."""
    placed = stamps_below(staging)
    wanted_folders = _parents(placed)
    leaving = {os.path.relpath(path, root) for path in obsolete}
    leaving |= placed.keys()
    leaving |= {folder for folder in wanted_folders if os.path.isfile(root / folder)}
    # Also where the source is gone: undo would take its old bytecode for ours.
    leaving |= {
        os.path.relpath(path, root) for path in bytecode.compiled_from(str(root / p) for p in leaving)
    }
    leaving = {path for path in leaving if os.path.islink(root / path) or os.path.isfile(root / path)}

    for folder in _parents(leaving) | wanted_folders:
        if not files.is_inside(root / folder, root):
            raise Failure("unsafe-path", say("error.outside-environment", path=str(root / folder)))
    # The first three levels are the environment's own skeleton: lib/python3.x/site-packages.
    emptied = sorted(folder for folder in _parents(leaving) - wanted_folders if folder.count(os.sep) >= 3)
    return Swap(
        root=str(root),
        staging=os.path.relpath(staging, root),
        backup=os.path.relpath(backup, root),
        set_aside=tuple(sorted(leaving)),
        placed=placed,
        folders_made=tuple(sorted(folder for folder in wanted_folders if not os.path.isdir(root / folder))),
        folders_emptied={folder: os.stat(root / folder).st_mode & 0o7777 for folder in emptied},
    )


def _parents(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while (path := os.path.dirname(path)) and path not in found:
            found.add(path)
    return found


def _move(source: str, target: str) -> None:
    if os.path.lexists(target):
        raise Failure("undo-blocked", say("error.changed-since", files=[target]))
    os.makedirs(os.path.dirname(target), exist_ok=True)
    os.rename(source, target)


def _remove_if_empty(folder: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(folder)
