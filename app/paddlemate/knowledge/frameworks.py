"""The frameworks that we recognise in an environment."""

import functools
from collections.abc import Iterable

from paddlemate.knowledge.tables import Row, load
from paddlemate.model.environment import Distribution


class Framework(Row, frozen=True):
    module: str
    packages: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    gpu_aliases: tuple[str, ...] = ()
    cores: tuple[str, ...] = ()  # the compiled modules that its import loads
    impostors: tuple[str, ...] = ()  # unrelated packages that people install by mistake
    builds: str | None = None  # its table, if we can install it


@functools.cache
def frameworks() -> dict[str, Framework]:
    return load("frameworks.toml", dict[str, Framework])


def framework_of_package(package: str) -> str | None:
    return next((name for name, row in frameworks().items() if package in row.packages), None)


def subject_of(package: str) -> str:
    """A framework's packages take each other's place, so findings about them share one subject."""
    return framework_of_package(package) or package


def packages_of(framework: str, installed: Iterable[Distribution]) -> list[Distribution]:
    return [found for found in installed if framework_of_package(found.name) == framework]
