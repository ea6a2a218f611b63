"""Replaces private values by placeholders. One value always gets the same one."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from paddlemate.knowledge.privacy import privacy_table
from paddlemate.model.bundle import Identity
from paddlemate.model.events import Monitor
from paddlemate.model.findings import Finding
from paddlemate.model.text import Message
from paddlemate.report.known_values import KnownValue, KnownValues, Replacement
from paddlemate.report.private_values import SEPARATOR, plain_spelling, private_values, spellings, unwrapped

T = TypeVar("T")

_PLACEHOLDER = re.compile(r"(USER|HOST|HOME|SECRET|UUID|SERIAL|EMAIL|IP)-\d+(-NON-ASCII)?|\*+")
_USUAL_HOME = re.compile(r"(/home|/Users|[A-Z]:\\Users)[/\\][^/\\]+", re.IGNORECASE)
_UNMISTAKABLE = 8  # So long a name is replaced even inside a word.


def redacted(record: T, identity: Identity, monitor: Monitor | None = None, clues: Iterable[str] = ()) -> T:
    """Every text in it. A value that one text or clue gives away is taken out of all of them."""
    redactor = _Redactor(identity, monitor or Monitor())
    _mapped((record, *clues), redactor.learn)
    return cast(T, _mapped(record, redactor.finished()))


class _Redactor:
    def __init__(self, identity: Identity, monitor: Monitor) -> None:
        self._monitor = monitor
        self._placeholders: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._known: dict[str, KnownValue] = {}
        self._replacements: dict[str, list[Replacement]] = {}  # by text
        self._note = functools.cache(self._placeholder_if_private)
        for kind, values in (
            ("user", identity.users),
            ("host", identity.hosts),
            ("secret", identity.secrets),
        ):
            for value in values:
                self._note(kind, value)
        self._homes = [
            (pattern, self._placeholder("home", home))
            for home in identity.homes
            if (pattern := _unusual_home(home))
        ]

    def learn(self, text: str) -> str:
        if text not in self._replacements:
            if joined := unwrapped(text):
                for span in private_values(joined, self._monitor):
                    self._note(span.kind, span.value)
            self._replacements[text] = [
                (span.start, span.end, placeholder)
                for span in private_values(text, self._monitor)
                if (placeholder := self._note(span.kind, span.value))
            ]
        return text

    def finished(self) -> Callable[[str], str]:
        known = KnownValues(self._known.values(), self._monitor)

        @functools.cache
        def redact(text: str) -> str:
            return _replaced(text, [*self._replacements[text], *self._homes_in(text), *known.within(text)])

        return redact

    def _homes_in(self, text: str) -> Iterator[Replacement]:
        for pattern, placeholder in self._homes:
            yield from ((*match.span(), placeholder) for match in pattern.finditer(text))

    def _placeholder_if_private(self, kind: str, written: str) -> str | None:
        value = plain_spelling(written)
        if (
            not value.strip(".… ")
            or value.lower() in privacy_table().not_private
            or _PLACEHOLDER.fullmatch(value)
        ):
            return None
        placeholder = self._placeholder(kind, value)
        for sought in (value, written, *_parts(kind, value)):
            if _is_distinctive(kind, sought):
                is_word = kind == "ip" or (sought.isascii() and len(sought) < _UNMISTAKABLE)
                self._known.setdefault(sought.lower(), KnownValue(sought, placeholder, is_word))
        return placeholder

    def _placeholder(self, kind: str, value: str) -> str:
        if (key := value.lower()) not in self._placeholders:
            self._counts[kind] += 1
            # Paddle fails under such a name, so a maintainer has to know.
            mark = "-NON-ASCII" if kind in ("user", "home") and not value.isascii() else ""
            self._placeholders[key] = f"{kind.upper()}-{self._counts[kind]}{mark}"
        return self._placeholders[key]


def _replaced(text: str, replacements: list[Replacement]) -> str:
    """Of those that overlap, the earliest and longest stands for all."""
    pieces: list[str] = []
    done = 0
    for start, end, placeholder in sorted(replacements, key=lambda each: (each[0], -each[1])):
        if start >= done:
            pieces += text[done:start], placeholder
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _parts(kind: str, value: str) -> list[str]:
    """What may occur by itself: each of a user's names, or a secret without the setting that followed it."""
    if kind == "user":
        first, *rest = value.split(" ")
        return [first, *filter(str.istitle, rest)]
    return re.split(r"[;,&)]", value)[:1] if kind == "secret" else []


def _is_distinctive(kind: str, value: str) -> bool:
    """Whether it can be replaced wherever it occurs, and leave the rest readable."""
    if value.lower() in privacy_table().common_words or len(value) > 2000:
        return False
    shortest = 2 if not value.isascii() else 6 if kind == "secret" or value.isdigit() else 3
    return len(value) >= shortest


def _unusual_home(home: str) -> re.Pattern[str] | None:
    """In any spelling, also across a line break. Of a usual one only the user's name is private."""
    parts = re.split(r"[/\\]", home.rstrip("/\\"))
    if len(parts) < 2 or _USUAL_HOME.fullmatch(home):
        return None
    pattern = SEPARATOR.join(map(_any_spelling, parts))
    return re.compile(rf"(?<![\w.-]){pattern}(?![\w-])", re.IGNORECASE)


def _any_spelling(value: str) -> str:
    ways = (
        r"\n?".join(map(re.escape, spelling)) for spelling in sorted(spellings(value), key=len, reverse=True)
    )
    return f"(?:{'|'.join(ways)})"


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    """Leaves the names that programs go by: message keys, finding ids, states."""
    if isinstance(value, str):
        return value if isinstance(value, Enum) else change(value)
    if isinstance(value, Message):
        return Message(value.key, {name: _mapped(part, change) for name, part in value.values.items()})
    if isinstance(value, Struct):
        fields = {name: _mapped(part, change) for name, part in asdict(value).items()}
        return replace(value, **(fields | {"id": value.id} if isinstance(value, Finding) else fields))
    if isinstance(value, dict):
        return {_mapped(key, change): _mapped(part, change) for key, part in value.items()}
    if isinstance(value, tuple | list | frozenset):
        return type(value)(_mapped(part, change) for part in value)
    return value
