"""Whether the folder at a change's path is still the environment that the change was made in."""

import os
from collections.abc import Sequence
from pathlib import Path

from paddlemate.changes import journal
from paddlemate.changes.creation import CreateEnvironment
from paddlemate.changes.stamps import Stamp, stamp_of
from paddlemate.changes.swap import Swap
from paddlemate.model.errors import Failure
from paddlemate.model.history import Change, ChangeState
from paddlemate.model.text import say
from paddlemate.system import files, folders

# Written when an environment is made. A package's own files may have the same stamps in another.
_MADE_WITH_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", folders.PRIVATE_FOLDER)


def require_present(change: Change, actions: Sequence[journal.Action]) -> None:
    """Else undo would find nothing to do, and record as undone a change that is still in effect."""
    if not _is_present(change, actions):
        key = "error.other-environment" if files.names_in(change.prefix) else "error.environment-absent"
        raise Failure("undo-blocked", say(key, path=change.prefix))


def _is_present(change: Change, actions: Sequence[journal.Action]) -> bool:
    if journal.work_folder(change).is_dir():
        return True
    if change.unfinished and not change.file_time_ns:
        return True  # It was cut off before it made its work folder.
    creation = next((action for action in actions if isinstance(action, CreateEnvironment)), None)
    if change.state is ChangeState.UNDOING:
        # The last steps of an undo remove the work folder, and the folders of a new environment.
        if creation:
            return Path((*creation.folders_made, creation.root)[0]).parent.is_dir()
        return bool(files.names_in(change.prefix))
    if any(stamp_of(os.path.join(change.prefix, path)) == stamp for path, stamp in _traces(actions).items()):
        return True
    return not (change.keeps_work_folder or creation) and bool(files.names_in(change.prefix))


def _traces(actions: Sequence[journal.Action]) -> dict[str, Stamp]:
    traces: dict[str, Stamp] = {}
    for action in actions:
        if isinstance(action, Swap):
            traces |= action.placed
        elif isinstance(action, CreateEnvironment) and action.contents:
            traces |= {
                p: stamp for p, stamp in action.contents.items() if p.startswith(_MADE_WITH_ENVIRONMENT)
            }
    return traces
