"""Finds any number of known values in one pass over a text: in any spelling, and across line breaks."""

import bisect
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from paddlemate.model.events import Monitor
from paddlemate.report.private_values import spellings

Replacement = tuple[int, int, str]  # start, end, placeholder

# The search takes no lone surrogates, and `lower` would turn the dotted I into two characters.
_UNSEARCHABLE = re.compile("[\ud800-\udfff\u0130]")
_PART_OF_A_WORD = re.compile("[A-Za-z0-9]")


class KnownValue(Struct, frozen=True):
    text: str
    placeholder: str
    is_word: bool  # It does not count inside a longer word or number.


class KnownValues:
    def __init__(self, values: Iterable[KnownValue], monitor: Monitor) -> None:
        from ahocorasick_rs import AhoCorasick

        by_spelling: dict[str, KnownValue] = {}
        for value in values:
            monitor.check()
            for spelling in filter(None, map(_searchable, spellings(value.text))):
                by_spelling.setdefault(spelling, value)
        self._values = list(by_spelling.values())
        self._finder = AhoCorasick(list(by_spelling))
        self._monitor = monitor

    def within(self, text: str) -> Iterator[Replacement]:
        self._monitor.check()
        matches = self._finder.find_matches_as_indexes(_searchable(text), overlapping=True)
        # Where each line break would be in the text that was searched, which has none.
        breaks = [end.start() - n for n, end in enumerate(re.finditer("\n", text))] if matches else []
        for index, start, end in matches:
            self._monitor.check()
            value = self._values[index]
            start, end = start + bisect.bisect_right(breaks, start), end + bisect.bisect_left(breaks, end)
            neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
            if not (value.is_word and _PART_OF_A_WORD.search(neighbours)):
                yield start, end, value.placeholder


def _searchable(text: str) -> str:
    return _UNSEARCHABLE.sub("\ufffd", text).lower().replace("\n", "")
