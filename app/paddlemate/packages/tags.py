"""Which wheel files suit the target's Python."""

from collections.abc import Iterable

from packaging import tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion

from paddlemate.model.versions import dotted


def abi_of(python: str) -> str:
    major, minor = dotted(python)[:2]
    return f"cp{major}{minor}" + ("m" if (major, minor) < (3, 8) else "")


class WheelTags:
    def __init__(self, python: str) -> None:
        version = dotted(python)[:2]
        ordered = [
            *tags.cpython_tags(version, [abi_of(python)]),
            *tags.compatible_tags(version, f"cp{version[0]}{version[1]}"),
        ]
        self._rank = {tag: rank for rank, tag in reversed(list(enumerate(ordered)))}

    def best(self, filenames: Iterable[str]) -> str | None:
        ranked = [(rank, name) for name in filenames if (rank := self._rank_of(name)) is not None]
        return min(ranked)[1] if ranked else None

    def _rank_of(self, filename: str) -> int | None:
        try:
            offered = parse_wheel_filename(filename)[3]
        except (InvalidWheelFilename, InvalidVersion):
            return None
        return min((self._rank[tag] for tag in offered if tag in self._rank), default=None)
