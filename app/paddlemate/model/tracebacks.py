"""Where a Python program was when it failed."""

import re
from collections.abc import Collection

_FRAME = re.compile(r'^ *File "([^"<][^"]*)", line (\d+)', re.MULTILINE)
_START = "Traceback (most recent call last):"
_CHAINED = re.compile(r"(direct cause of the following exception|another exception occurred):\s*$")


def frames(output: str) -> list[tuple[str, int]]:
    """Of the last error, outermost first. It was raised in the last of them."""
    return [(path, int(line)) for path, line in _FRAME.findall(output.rpartition(_START)[2])]


def got_further(before: str, after: str, replaced: Collection[str]) -> bool:
    """Whether the second run passed the statement at which the first one stopped.

    Line numbers say nothing in `replaced` files, which are of another version now.
    """
    for (path, line), (new_path, new_line) in zip(_whole_way(before), _whole_way(after), strict=False):
        if path != new_path or path in replaced:
            return False
        if line != new_line:
            return new_line > line
    return False


def _whole_way(output: str) -> list[tuple[str, int]]:
    """Through the errors that the last one wraps. Each begins in the frame that caught it."""
    earlier = output.rpartition(_START)[0]
    inner = _whole_way(earlier) if _CHAINED.search(earlier) else []
    outer = frames(output)
    return outer[:-1] + inner if inner else outer
