"""Packages that work alone, and fail together. Each suspicion is tried in a real process."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from paddlemate.environments.records import top_modules
from paddlemate.environments.windows.binaries import DllReader
from paddlemate.environments.windows.search import watch
from paddlemate.knowledge.frameworks import frameworks
from paddlemate.knowledge.windows import has_old_mutex, windows_table
from paddlemate.model.environment import Distribution
from paddlemate.model.events import Monitor
from paddlemate.model.windows import OldRuntimeFirst, RuntimeDll
from paddlemate.system import layout

_MSVCP = "msvcp140.dll"


def old_runtime_first(
    reader: DllReader, in_use: Sequence[Distribution], monitor: Monitor
) -> Iterator[OldRuntimeFirst]:
    """The first msvcp140.dll that a process loads serves all of it."""
    loader, python = reader.loader, reader.facts.environment.executable
    shipped = (Path(path) for paths in reader.dlls.values() for path in paths)
    copies = {
        path for path in shipped if path.name.lower() == _MSVCP and has_old_mutex(loader.version(str(path)))
    }
    winners = {package: reader.load(package)[0].get(_MSVCP, "") for package in in_use} if copies else {}
    old = {package: path for package, path in winners.items() if Path(path) in copies}
    for provider, path in list(old.items())[:1]:
        for victim in (package for package in in_use if package not in old):
            if not any(loader.uses_new_mutex(_MSVCP, dll) for dll in reader.load(victim)[0].values()):
                continue
            modules = reader.modules(victim)
            after = watch(python, monitor, reader.variables, load=[path], imports=modules)
            if after.code and watch(python, monitor, reader.variables, imports=modules).code == 0:
                dll = RuntimeDll(_MSVCP, path, loader.version(path))
                yield OldRuntimeFirst(
                    provider=provider.label, dll=dll, victim=victim.label, output=after.output
                )


def openmp_runtimes(reader: DllReader, in_use: Sequence[Distribution], monitor: Monitor) -> tuple[str, ...]:
    """Two copies on disk are harmless while every package asks for the DLL by name."""
    names, facts = windows_table().openmp_runtimes, reader.facts
    shippers = [
        package for package in in_use if any(Path(p).name.lower() in names for p in reader.dlls[package])
    ]
    from_conda = any(os.path.exists(Path(facts.environment.path, layout.LIBRARIES, name)) for name in names)
    if not facts.frameworks or len(shippers) + from_conda < 2:
        return ()
    others = (module for package in shippers for module in top_modules(list(reader.records[package]))[:1])
    modules = dict.fromkeys([*(frameworks()[each.name].module for each in facts.frameworks), *others])
    # For this one process, so that it lives to tell.
    variables = {**reader.variables, "KMP_DUPLICATE_LIB_OK": "TRUE"}
    loaded = watch(facts.environment.executable, monitor, variables, imports=modules).said
    return tuple(p for p in loaded.get("loaded_in_the_end", ()) if os.path.basename(p).lower() in names)
