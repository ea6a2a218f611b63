"""Redaction against the length of a log and the number of private values in it: `redaction_speed.py`."""

import sys
import time
from functools import partial

from timing import holds, medians

from paddlemate.model.bundle import Identity
from paddlemate.report.redaction import redacted

# Lines of one width look like a terminal's wrapping, so they are also read joined: the slowest case.
LINE = "[2026/03/01 08:15:02] ppocr INFO: epoch: [1/50], step: {:06}, loss: 0.25, ips: 41.3 samples/s\n"
LINES_IN_A_MEGABYTE = 10**6 // len(LINE.format(0))


def log(megabytes: int, addresses: int) -> str:
    lines = [LINE.format(step) for step in range(megabytes * LINES_IN_A_MEGABYTE)]
    for number in range(addresses):
        lines[number * len(lines) // addresses] += f"mail to person{number}@example.org\n"
    return "".join(lines)


def seconds_to_redact(text: str) -> float:
    start = time.process_time()
    clean = redacted(text, Identity())
    assert "@" not in clean
    return time.process_time() - start


def main() -> int:
    logs = (log(1, 0), log(1, 200), log(1, 10_000), log(4, 800))
    plain, some, many, long = medians(3, *(partial(seconds_to_redact, text) for text in logs))
    verdicts = [
        holds("1 MB: 200 addresses / none", some, plain, 1.5),
        holds("1 MB: 10,000 addresses / none", many, plain, 3),
        holds("4 MB / 1 MB", long, some, 5),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
