"""The distribution package that provides a system library, and the command that installs it."""

import functools
from collections.abc import Iterable, Sequence

from paddlemate.knowledge.tables import Row, load


class _Manager(Row, frozen=True):
    distributions: tuple[str, ...]
    install: str


class _Table(Row, frozen=True):
    format: int
    managers: dict[str, _Manager]
    libraries: dict[str, dict[str, str]]


@functools.cache
def _table() -> _Table:
    return load("system-packages.toml", _Table)


def install_commands(libraries: Iterable[str], distribution: Sequence[str]) -> list[str]:
    """One command for a distribution that we know, else one for each package manager."""
    table = _table()
    own = [name for name, row in table.managers.items() if set(row.distributions) & set(distribution)]
    known = [table.libraries[library] for library in libraries if library in table.libraries]
    return [
        " ".join([table.managers[manager].install, *sorted({row[manager] for row in known})])
        for manager in (own[:1] or table.managers)
        if known
    ]
