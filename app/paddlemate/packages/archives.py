"""Whether a downloaded archive is whole, for a source that gives no hash."""

import bz2
import contextlib
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Protocol

from paddlemate.model.errors import Failure
from paddlemate.model.events import Monitor
from paddlemate.model.plan import Artifact
from paddlemate.model.text import say
from paddlemate.packages.cache import cached_path

# What zipfile and tarfile raise for damage, by where it lies.
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    UnicodeDecodeError,
)


def is_whole(path: Path, filename: str, monitor: Monitor) -> bool:
    """Reads all of it, which checks the archive's own checksums. True for a file of another kind."""
    with path.open("rb") as file:
        try:
            if filename.endswith((".whl", ".zip", ".conda")):
                _read_zip(file, monitor)
            elif filename.endswith(".tar.gz"):
                _read(gzip.GzipFile(fileobj=file), monitor)
            elif filename.endswith(".tar.bz2"):
                _read(bz2.BZ2File(file), monitor)
            elif filename.endswith(".tar"):
                with tarfile.open(fileobj=file) as archive:
                    archive.getmembers()
        except (*DAMAGE, OSError, ValueError):
            return False
    return True


@contextlib.contextmanager
def discarding_damaged(wheels: Sequence[Artifact]) -> Iterator[None]:
    """Around uv's unpacking, which also checks the headers that zipfile ignores."""
    try:
        yield
    except Failure as failure:
        for wheel in wheels if failure.id == "tool-failed" else ():
            is_named = (
                wheel.filename in failure.details or f"`{wheel.name}=={wheel.version}`" in failure.details
            )
            if is_named and not (wheel.sha256 or wheel.other_hash):
                cached_path(wheel).unlink(missing_ok=True)
                message = say("error.damaged-archive", file=wheel.filename)
                raise Failure("hash-mismatch", message, failure.details) from None
        raise


class _Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...


def _read_zip(file: IO[bytes], monitor: Monitor) -> None:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as member:
                _read(member, monitor)


def _read(stream: _Stream, monitor: Monitor) -> None:
    while stream.read(2**20):
        monitor.check()
