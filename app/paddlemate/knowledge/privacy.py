"""What may leave the machine in a bundle, and what is private."""

import functools

from paddlemate.knowledge.tables import Row, load


class _Context(Row, frozen=True):
    network: str
    version: str
    index: str
    public_hash: str


class _Table(Row, frozen=True):
    format: int
    variables: str
    pip_options: tuple[str, ...]
    conda_options: tuple[str, ...]
    secret_variables: str
    not_private: frozenset[str]
    common_words: frozenset[str]
    parts: dict[str, str]
    context: _Context
    patterns: tuple[str, ...]


@functools.cache
def privacy_table() -> _Table:
    return load("privacy.toml", _Table)
