"""The variables that steer Paddle's GPU memory, and the releases that read them."""

import functools

from paddlemate.knowledge.tables import Row, load


class Flag(Row, frozen=True):
    role: str
    since: str


class _Table(Row, frozen=True):
    format: int
    flags: dict[str, Flag]


@functools.cache
def allocator_flags() -> dict[str, Flag]:
    return load("allocator-flags.toml", _Table).flags
