"""Private copies of libraries, so that conda's packages and the system's own stay as they are."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from paddlemate.environments.windows.runtime import runtime_for_install
from paddlemate.knowledge.system_packages import conda_sources
from paddlemate.knowledge.windows import windows_table
from paddlemate.model.events import Monitor
from paddlemate.model.plan import CondaFiles, Preload, Target
from paddlemate.model.remedy import LoadFirst
from paddlemate.model.sources import Sources
from paddlemate.packages import conda
from paddlemate.system import WINDOWS, layout


def loading_first(
    remedy: LoadFirst, prefix: Path, site: Path, monitor: Monitor, sources: Sources | None = None
) -> tuple[Preload, tuple[CondaFiles, ...]]:
    paths = {name: copy or str(layout.library_store(prefix) / name) for name, copy in remedy.copies.items()}
    name = re.sub(r"\W", "_", "_".join([*remedy.modules[:1], next(iter(paths)).partition(".")[0]]))
    preload = Preload(name=name, site=str(site), modules=remedy.modules, libraries=tuple(paths.values()))
    return preload, fetching(
        {name: paths[name] for name in paths if not remedy.copies[name]}, monitor, sources
    )


def fetching(
    destinations: Mapping[str, str], monitor: Monitor, sources: Sources | None = None
) -> tuple[CondaFiles, ...]:
    wanted: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for library, path in destinations.items():
        wanted[conda_sources()[library]][path] = f"{layout.LIBRARIES}/{library}"
    return tuple(
        CondaFiles(conda.single(spec, monitor, sources), members) for spec, members in wanted.items()
    )


def lacking_runtime(target: Target, monitor: Monitor) -> LoadFirst | None:
    """Checked before an install. A new conda environment gets the runtime as a package."""
    python = target.facts or target.base
    if not (WINDOWS and python):
        return None
    dlls = runtime_for_install(python, monitor, as_base=target.facts is None)
    absent = [dll.name for dll in dlls if dll.path is None and dll.name in conda_sources()]
    is_needed = not set(absent).isdisjoint(windows_table().needed_to_install)
    return LoadFirst(dict.fromkeys(absent), ()) if is_needed else None
