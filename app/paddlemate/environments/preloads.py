"""The libraries that our own start-up files load."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from paddlemate.system import files, layout


def preloaded_for(modules: Collection[str], sites: Iterable[str]) -> Iterator[str]:
    """Paths, or names to search for."""
    for site in sites:
        for switch in sorted(Path(site).glob(f"{layout.PRELOAD_PREFIX}*.pth")):
            named, *libraries = files.read_text(switch.with_suffix(".txt")).splitlines() or [""]
            if not named or not set(named.split()).isdisjoint(modules):
                yield from (os.path.join(site, name) if os.sep in name else name for name in libraries)
