"""Bytecode that Python leaves behind. A leftover `__pycache__` lets `import paddle` find an empty package."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from paddlemate.changes.stamps import stamp_of
from paddlemate.system import WINDOWS, files

FOLDER = "__pycache__"


def is_bytecode(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)) == FOLDER


def compiled_from(sources: Iterable[str]) -> list[str]:
    modules: defaultdict[str, set[str]] = defaultdict(set)
    for source in sources:
        if source.endswith(".py"):
            folder, name = os.path.split(source)
            modules[os.path.join(folder, FOLDER)].add(name.partition(".")[0])
    return [
        os.path.join(folder, name)
        for folder, names in modules.items()
        # Behind a link lie files that are not this folder's.
        for name in (() if files.is_link(folder) else files.names_in(folder))
        if name.partition(".")[0] in names and name.endswith((".pyc", ".pyo"))
        if not os.path.isdir(files.long(os.path.join(folder, name)))
    ]


def remove_made_since(prefix: Path, moment_ns: int) -> None:
    """Leaves the bytecode of files that were installed after that moment: it is theirs."""
    for library in prefix.glob("Lib" if WINDOWS else "lib/python[0-9]*"):
        for folder, _, names in os.walk(files.long(library)) if not library.is_symlink() else ():
            if os.path.basename(folder) != FOLDER:
                continue
            for name in names:
                cached = stamp_of(os.path.join(folder, name))
                source = stamp_of(os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py"))
                if cached and cached[1] > moment_ns and source and source[1] <= moment_ns:
                    with contextlib.suppress(OSError):
                        os.unlink(os.path.join(folder, name))
            if os.stat(folder).st_mtime_ns > moment_ns:
                files.remove_if_empty(folder)
