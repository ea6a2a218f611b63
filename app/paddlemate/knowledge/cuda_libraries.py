"""Which packages hold the libraries of a CUDA version, for builds that do not bring their own."""

import functools
from typing import Literal

from paddlemate.knowledge.tables import Row, load


class LibraryPackage(Row, frozen=True):
    kind: Literal["wheel", "conda"]
    name: str
    version: str
    provides: tuple[str, ...]
    multi_gpu: bool = False


class _Table(Row, frozen=True):
    format: int
    linux: dict[str, tuple[LibraryPackage, ...]]


@functools.cache
def _table() -> _Table:
    return load("builds/cuda-libraries.toml", _Table)


def library_packages(cuda: str) -> tuple[LibraryPackage, ...]:
    """Empty where no package has them."""
    return _table().linux.get(cuda, ())
