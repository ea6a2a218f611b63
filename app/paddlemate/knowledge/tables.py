import tomllib
from typing import TypeVar

import msgspec

from paddlemate.system import folders

T = TypeVar("T")


class Row(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key in a table is an error, not a default."""


def load(name: str, shape: type[T]) -> T:
    with (folders.resources() / name).open("rb") as file:
        return msgspec.convert(tomllib.load(file), shape)
