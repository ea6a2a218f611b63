"""Which packages hold the libraries of a CUDA version, for builds that do not bring their own."""

import functools
from typing import Literal

from paddlemate.knowledge.tables import Row, load
from paddlemate.model.build import Build
from paddlemate.model.versions import dotted


class LibraryPackage(Row, frozen=True):
    kind: Literal["wheel", "conda"]
    name: str
    version: str
    provides: tuple[str, ...]
    multi_gpu: bool = False


class _Table(Row, frozen=True):
    format: int
    linux: dict[str, tuple[LibraryPackage, ...]]
    sonames: dict[str, dict[str, str]]
    companions: dict[str, tuple[str, ...]]


@functools.cache
def _table() -> _Table:
    return load("builds/cuda-libraries.toml", _Table)


def library_packages(cuda: str) -> tuple[LibraryPackage, ...]:
    """Empty where no package has them."""
    return _table().linux.get(cuda, ())


def lazy_libraries(build: Build) -> dict[str, str]:
    """The bare name that the build asks for, and the soname that fits it."""
    cuda, rows = build.cuda or "", _table().sonames
    numbers = rows[max((first for first in rows if dotted(first) <= dotted(cuda)), key=dotted)]
    numbers = {**numbers, "cudnn": (build.cudnn or "").partition(".")[0]}
    return {
        f"lib{name}.so": f"lib{name}.so.{number.replace('cuda', cuda)}" for name, number in numbers.items()
    }


def companions_of(soname: str) -> tuple[str, ...]:
    return _table().companions.get(soname, ())
