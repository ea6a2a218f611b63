"""One PaddleMate at a time changes an environment. The system frees the locks if we are killed."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from paddlemate.model.errors import Failure
from paddlemate.model.text import say
from paddlemate.system import folders, log_file

_PATIENCE_SECONDS = 0.3  # Another may only be asking whether it is held.


@contextlib.contextmanager
def environment_lock(prefix: Path) -> Iterator[None]:
    log_file.note_environment(prefix)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (held := _taken(prefix)) is None:
        if time.monotonic() > deadline:
            raise Failure("environment-busy", say("error.busy", path=str(prefix)))
        time.sleep(0.02)
    with held:
        yield


def is_locked(prefix: Path) -> bool:
    if held := _taken(prefix):
        held.close()
    return held is None


def _taken(prefix: Path) -> contextlib.ExitStack | None:
    """One lock is in our state, since the environment may not exist yet."""
    import filelock

    (folders.state() / "locks").mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(filelock.Timeout, BlockingIOError), contextlib.ExitStack() as stack:
        stack.enter_context(filelock.FileLock(folders.state() / "locks" / folders.key_of(prefix), timeout=0))
        _lock_folder(prefix, stack)
        return stack.pop_all()
    return None


def _lock_folder(prefix: Path, stack: contextlib.ExitStack) -> None:
    """This one holds against another user or PADDLEMATE_HOME. Windows and NFS cannot lock a folder."""
    if sys.platform != "win32":
        import fcntl

        try:
            descriptor = os.open(prefix, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:
            return
