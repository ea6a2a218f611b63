import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from paddlemate.model.errors import Failure
from paddlemate.model.text import say
from paddlemate.system import folders


@contextlib.contextmanager
def environment_lock(prefix: Path) -> Iterator[None]:
    """Kept outside the environment, which may not exist yet. The system frees it if we are killed."""
    import filelock

    name = hashlib.sha256(os.fsencode(os.path.realpath(prefix))).hexdigest()[:24]
    (folders.state() / "locks").mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folders.state() / "locks" / name)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise Failure("environment-busy", say("error.busy", path=str(prefix))) from None
    try:
        yield
    finally:
        lock.release()
