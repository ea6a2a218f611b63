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
    modules: dict[str, dict[str, str]]
    from_conda: dict[str, str]
    headless: dict[str, str]
    driver: dict[str, str]


@functools.cache
def _table() -> _Table:
    return load("system-packages.toml", _Table)


def install_commands(names: Iterable[str], distribution: Sequence[str]) -> list[str]:
    """For libraries or standard modules: one command for a known distribution, else one for each manager."""
    table = _table()
    own = [name for name, row in table.managers.items() if set(row.distributions) & set(distribution)]
    rows = table.libraries | table.modules
    known = [rows[name] for name in names if name in rows]
    return [
        " ".join([table.managers[manager].install, *sorted({row[manager] for row in known})])
        for manager in (own[:1] or table.managers)
        if known
    ]


def compiled_modules() -> list[str]:
    return list(_table().modules)


def conda_sources() -> dict[str, str]:
    return _table().from_conda


def headless_packages() -> dict[str, str]:
    return _table().headless


def driver_command(distribution: Sequence[str]) -> str:
    """Only for the distribution itself, or Ubuntu's relatives: others' derivatives package it differently."""
    rows = _table().driver
    return rows.get("ubuntu" if "ubuntu" in distribution else next(iter(distribution), ""), "")
