"""A closer look at what a pattern cannot settle: an address or a version, a token or a folder's name."""

import functools
import ipaddress
import math
import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from paddlemate.knowledge.privacy import privacy_table

_REACH = 200  # how much of its line, on each side, is a value's context
_HIGHEST_MAJOR = 39  # Windows drivers have the highest versions of four numbers.
_SHORTEST_TOKEN, _SHORTEST_KEY = 10, 16
# In a requirement, after a label, and in pip's "already satisfied".
_BEFORE_A_VERSION = re.compile(r"([=<>~!]=|[a-z]<|version:? |版本：?|(packages|\)) \()$", re.IGNORECASE)
_AFTER_AN_ADDRESS = re.compile(r":\d{2,5}\b|<\d+>|/\d\d?\b")
# Loopback, the first group of an IPv6 address, and an ending such as `.cn`.
_NO_HOST_NAME = re.compile(r"(127|0)\.[\d.]*|[0-9a-f]{1,4}|\.\w+")
_HASH = re.compile(r"[0-9a-f]{20,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_FILE_NAME = re.compile(r".*\.(?:[a-z]{2,9}|bz2|h5)")
_WORD = re.compile(
    r"([a-z]{1,14}|(?:[A-Z][a-z]{2,14}){1,4}|[A-Z]{1,6}|PyPI)?\d{0,4}|\d{8}|[a-z]+\d+[a-z]{1,2}"
)


class Span(Struct, frozen=True):
    start: int
    kind: str
    value: str

    @property
    def end(self) -> int:
        return self.start + len(self.value)


def private_parts(span: Span, text: str) -> Iterator[Span]:
    match span.kind:
        case "hosts":
            yield from _hosts(span)
        case "url":
            yield from _tokens_in_path(span, text)
        case "key":
            if _looks_random(span.value):
                yield replace(span, kind="secret")
        case "ip" | "quad":
            if _is_telling_address(span.value) and (span.kind == "ip" or not _is_version(span, text)):
                yield replace(span, kind="ip")
        case _:
            yield span


def _is_telling_address(value: str) -> bool:
    """Loopback, 0.0.0.0 and netmasks are the same on every machine."""
    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified or value.startswith("255."))


def _is_version(quad: Span, text: str) -> bool:
    before, after = _around(quad, text)
    first = int(quad.value.partition(".")[0])
    if first > _HIGHEST_MAJOR or _AFTER_AN_ADDRESS.match(after):
        return False
    if _BEFORE_A_VERSION.search(before[-10:]) or (first < 9 and before.endswith("-")):
        return True
    network, version = (_distance(_context(name), before, after) for name in ("network", "version"))
    if network != version:
        return version < network
    # A text that is nothing but the number is the version field of a record.
    return first < 9 or text == quad.value


def _distance(words: re.Pattern[str], before: str, after: str) -> float:
    """To the nearest of those words. One that comes before counts as nearer than any that comes after."""
    earlier = [len(before) - match.end() for match in words.finditer(before)]
    later = words.search(after)
    return earlier[-1] if earlier else _REACH + 1 + later.start() if later else math.inf


def _hosts(listed: Span) -> Iterator[Span]:
    """The entries of NO_PROXY."""
    for entry in re.finditer(r"(?<![\w.:/-])\.?(\w[\w.-]*)", listed.value):
        if _is_telling_address(entry[1]):
            yield Span(listed.start + entry.start(1), "ip", entry[1])
        elif not _NO_HOST_NAME.fullmatch(entry[0]):
            yield Span(listed.start + entry.start(1), "host", entry[1])


def _tokens_in_path(path: Span, text: str) -> Iterator[Span]:
    before, after = _around(path, text)
    is_index = _context("index").search(f"{before}{path.value}{after}")
    # Below `simple` are the names of projects.
    for folder in re.finditer(rf"[^/]{{{_SHORTEST_TOKEN},}}", path.value.partition("/simple/")[0]):
        name, is_last = folder[0], folder.end() == len(path.value)
        if (is_last and _FILE_NAME.fullmatch(name)) or _context("public_hash").search(
            path.value, 0, folder.start()
        ):
            continue
        if _looks_random(name) or (is_index and not all(map(_WORD.fullmatch, re.split(r"[-_.+]|%2B", name)))):
            yield Span(path.start + folder.start(), "secret", name)


def _looks_random(value: str) -> bool:
    """In a name, letters of one case come in words. In a random key they change every other character."""
    longest = max(re.split(r"[-_.%]", value), key=len)
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", longest)
    is_mixed = len(longest) >= _SHORTEST_KEY and 3 * len(runs) > len(longest)
    return is_mixed or bool(_HASH.search(value))


def _around(span: Span, text: str) -> tuple[str, str]:
    before, after = text[max(span.start - _REACH, 0) : span.start], text[span.end : span.end + _REACH]
    return before.rpartition("\n")[2], after.partition("\n")[0]


@functools.cache
def _context(name: str) -> re.Pattern[str]:
    return re.compile(getattr(privacy_table().context, name), re.IGNORECASE)
