"""Accelerators other than NVIDIA's, whose builds PaddleMate recognises and never installs."""

import functools

from paddlemate.knowledge.tables import Row, load

_NEVER = "(?!)"


class Accelerator(Row, frozen=True):
    name: str
    packages: str = _NEVER
    local: str = _NEVER
    stated: str = _NEVER
    plugins: dict[str, str] = {}


@functools.cache
def other_accelerators() -> dict[str, Accelerator]:
    return load("accelerators.toml", dict[str, Accelerator])
