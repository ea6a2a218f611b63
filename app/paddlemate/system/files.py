"""Small file operations that do not fail halfway, or on a file that cannot be read."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

_LARGEST_TEXT = 64 * 2**20


def read_text(path: Path) -> str:
    """Empty where the file is absent or unreadable."""
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_TEXT).decode("utf-8-sig", "surrogateescape")
    except (OSError, ValueError):
        return ""


def names_in(folder: str | Path) -> list[str]:
    """Empty where the folder is absent or unreadable."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def children(folder: Path) -> list[Path]:
    return [folder / name for name in names_in(folder)]


def files_below(folder: str | Path) -> Iterator[str]:
    """Files and links, never following a link."""
    for parent, folders, names in os.walk(folder):
        paths = (os.path.join(parent, name) for name in folders)
        yield from (path for path in paths if os.path.islink(path))
        yield from (os.path.join(parent, name) for name in names)


def write_durably(path: Path, content: bytes) -> None:
    """After a crash the file holds the old content or the new, never a part."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def nearest_existing(path: Path) -> Path:
    return next(candidate for candidate in (path, *path.parents) if os.path.exists(candidate))


def missing_folders(folder: Path) -> tuple[str, ...]:
    """Those that creating it would make, parents first."""
    return tuple(str(path) for path in (*reversed(folder.parents), folder) if not os.path.lexists(path))


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(nearest_existing(path)).free


def is_inside(path: str | Path, folder: str | Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
