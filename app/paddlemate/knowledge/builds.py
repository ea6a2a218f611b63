"""Expands a framework's table into one record for each build."""

import datetime
import functools
from collections.abc import Iterator
from typing import Literal

from paddlemate.knowledge.frameworks import frameworks
from paddlemate.knowledge.tables import Row, load
from paddlemate.model.build import Build, Source
from paddlemate.model.environment import InstalledFramework
from paddlemate.model.versions import dotted


class _Variant(Row, frozen=True):
    releases: tuple[str, ...] = ()  # empty: all of the line's
    os: tuple[str, ...] = ("linux", "windows")
    arch: str = "x86_64"
    python: tuple[str, ...] = ()  # empty: the release's
    suffix: str = ""
    cuda: str | None = None
    cudnn: str | None = None
    sm: tuple[int, ...] = ()
    avx: Literal["required", "optional", "absent"] = "required"
    source: Source = Source()
    confirmed: bool = True


class _Line(Row, frozen=True):
    releases: dict[str, tuple[str, ...]]
    glibc: str
    requires: tuple[str, ...]
    variants: tuple[_Variant, ...]
    declares_cuda: bool = False
    preloads: tuple[str, ...] = ()


class _Defect(Row, frozen=True):
    id: str
    releases: tuple[str, ...]
    os: tuple[str, ...] = ("linux", "windows")
    cuda: tuple[str, ...] = ()  # empty: any; "none" is the CPU build


class _Table(Row, frozen=True):
    format: int
    date: datetime.date
    cpu_package: str
    gpu_package: str
    vendor_url: str
    lines: tuple[_Line, ...]
    defects: tuple[_Defect, ...]


@functools.cache
def _table(framework: str) -> _Table:
    name = frameworks()[framework].builds
    assert name, f"{framework} has no table of builds"
    return load(name, _Table)


def table_date(framework: str) -> str:
    return _table(framework).date.isoformat()


@functools.cache
def builds(framework: str) -> tuple[Build, ...]:
    """Newest release first; within a release, in the table's order of preference."""
    found = [build for line in _table(framework).lines for build in _expand(framework, line)]
    return tuple(sorted(found, key=lambda build: dotted(build.release), reverse=True))


def build_of(installed: InstalledFramework, os: str, arch: str) -> Build | None:
    """None for a build that the table does not know."""
    if not frameworks()[installed.name].builds:
        return None
    wanted = (installed.package, installed.version, os, arch)
    for build in builds(installed.name):
        if (build.package, build.version, build.os, build.arch) != wanted:
            continue
        # In 3.x every CUDA variant has the same version, so only the installed files tell which it is.
        if installed.cuda == build.cuda or (installed.cuda is None and not build.declares_cuda):
            return build
    return None


def undeclared_requirements(installed: InstalledFramework) -> tuple[str, ...]:
    """By release line, so that pre-releases and self-built wheels are covered too."""
    line = dotted(installed.version)[:2]
    return next((b.requires for b in builds(installed.name) if dotted(b.release)[:2] == line), ())


def _expand(framework: str, line: _Line) -> Iterator[Build]:
    table = _table(framework)
    for variant in line.variants:
        for release in variant.releases or line.releases:
            for os in variant.os:
                source = variant.source
                yield Build(
                    framework=framework,
                    package=table.gpu_package if variant.cuda else table.cpu_package,
                    release=release,
                    version=f"{release}.{variant.suffix}" if variant.suffix else release,
                    os=os,
                    arch=variant.arch,
                    pythons=variant.python or line.releases[release],
                    cuda=variant.cuda,
                    cudnn=variant.cudnn,
                    architectures=variant.sm,
                    glibc=line.glibc if os == "linux" else None,
                    avx=variant.avx,
                    source=Source(
                        source.kind,
                        source.path.format(os=os, release=release),
                        source.base or table.vendor_url,
                    ),
                    requires=line.requires,
                    preloads=line.preloads if os == "linux" else (),
                    declares_cuda=line.declares_cuda,
                    confirmed=variant.confirmed,
                    defects=tuple(
                        defect.id
                        for defect in table.defects
                        if release in defect.releases
                        and os in defect.os
                        and (not defect.cuda or (variant.cuda or "none") in defect.cuda)
                    ),
                )
