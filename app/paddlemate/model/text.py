"""Text as an id with values, so that front ends choose the language."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from msgspec import Struct


class Message(Struct, frozen=True):
    key: str
    values: dict[str, str | Message | tuple[str | Message, ...]] = {}

    def __hash__(self) -> int:
        return hash((self.key, *self.values.values()))


def say(key: str, /, **values: str | int | Message | Iterable[str | Message]) -> Message:
    stored: dict[str, str | Message | tuple[str | Message, ...]] = {}
    for name, value in values.items():
        if isinstance(value, str | Message):
            stored[name] = value
        elif isinstance(value, int):
            stored[name] = str(value)
        else:
            stored[name] = tuple(value)
    return Message(key, stored)


def paragraphs(messages: Iterable[Message]) -> Message:
    return functools.reduce(lambda first, second: say("list.lines", first=first, second=second), messages)


def size_text(count: int) -> str:
    if count >= 10**9:
        return f"{count / 10**9:.1f} GB"
    if count >= 10**6:
        return f"{count / 10**6:.0f} MB"
    return f"{-(-count // 1000)} kB"


def first_few(items: Iterable[str | Message], limit: int = 5) -> list[str | Message]:
    everything = list(items)
    shown: list[str | Message] = [*everything[:limit]]
    if len(everything) > limit:
        shown.append(say("list.more", count=len(everything) - limit))
    return shown
