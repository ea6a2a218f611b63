"""A stale DLL in the base installation, which lies outside the environment and maybe on another drive."""

import os
from pathlib import Path

from msgspec import Struct

from paddlemate.changes.swap import move
from paddlemate.model.errors import Failure
from paddlemate.model.text import say
from paddlemate.system import files, folders


class SetAsideOutside(Struct, frozen=True, tag="set-aside-outside"):
    path: str
    backup: str  # in that installation's own private folder
    folders_made: tuple[str, ...]  # parents first

    def apply(self) -> None:
        move(self.path, self.backup)

    def check_undo(self, finished: bool) -> None:
        if finished and not (files.exists(self.backup) or files.exists(self.path)):
            raise Failure("undo-blocked", say("error.backup-gone", path=os.path.dirname(self.backup)))
        if files.exists(self.backup) and files.exists(self.path):
            raise Failure("undo-blocked", say("error.changed-since", files=[self.path]))

    def undo(self) -> None:
        if files.exists(self.backup):
            move(self.backup, self.path)
        for folder in reversed(self.folders_made):
            files.remove_if_empty(folder)

    def is_sound(self, change_id: str) -> bool:
        """Whether undo would only move a DLL out of our backup, within one installation."""
        backup = Path(self.backup)
        installation = next((up.parent for up in backup.parents if up.name == folders.PRIVATE_FOLDER), None)
        return bool(
            installation
            and self.path.lower().endswith(".dll")
            and files.is_inside(self.path, installation)
            and backup == _backup_of(self.path, str(installation), change_id)
        )


def plan_set_aside(path: str, installation: str, change_id: str) -> SetAsideOutside:
    backup = _backup_of(path, installation, change_id)
    return SetAsideOutside(path, str(backup), files.missing_folders(backup.parent))


def _backup_of(path: str, installation: str, change_id: str) -> Path:
    return Path(installation, folders.PRIVATE_FOLDER, change_id, os.path.relpath(path, installation))
