"""Names the system packages that our own window needs."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from paddlemate.knowledge.system_packages import install_commands
from paddlemate.machine.host import distribution_names
from paddlemate.model.errors import Failure
from paddlemate.model.text import say
from paddlemate.system import process


def missing_libraries_failure(binaries: Sequence[Path]) -> Failure:
    listing = ""
    # The loader stops at the first that it misses; ldd, given our own search path, names them all.
    with contextlib.suppress(OSError):
        listing = process.run(["ldd", *binaries], timeout=20, env=os.environ).output
    unusable = re.findall(
        r"^\s*(\S+) => not found|/([^/:\s]+): (?:file too short|invalid ELF)", listing, re.MULTILINE
    )
    missing = sorted({absent or damaged for absent, damaged in unusable})
    commands = install_commands(missing, distribution_names())
    if not commands:
        problems = [line.strip() for line in listing.splitlines() if "not found" in line or "error" in line]
        return Failure("system-library-missing", say("error.qt-unloadable"), "\n".join(problems))
    message = say("error.qt-libraries", libraries=missing, commands="\n    ".join(commands))
    return Failure("system-library-missing", message)
