"""The order in which one Python looks for DLLs."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from paddlemate.environments.prefixes import venv_config
from paddlemate.model.environment import Environment, EnvironmentFacts
from paddlemate.model.events import Monitor
from paddlemate.model.versions import dotted
from paddlemate.system import WINDOWS, layout, process, target
from paddlemate.system.windows import machine


class Search(Struct, frozen=True, kw_only=True):
    """One process, just after its start-up files have run."""

    program: str  # For a venv, its base's python.exe: the venv's own only starts that.
    loaded: dict[str, str] = {}  # by lower-case name
    path: tuple[str, ...] = ()
    added: tuple[str, ...] = ()  # with os.add_dll_directory, the last first
    extensions_use_path: bool = False
    conda_switch: bool = False  # CONDA_DLL_SEARCH_MODIFICATION_ENABLE took effect: newer builds ignore it.
    from_store: bool = False

    def for_extension(self, folder: str) -> tuple[str, ...]:
        """For what a module in `folder` needs, at any depth."""
        if self.extensions_use_path and not self.conda_switch:
            return (folder, *self._system_and_path)
        return (folder, *self.for_safe_call)

    @property
    def for_plain_call(self) -> tuple[str, ...]:
        """For native code that calls LoadLibrary with a bare name."""
        if self.from_store:
            return self._home, str(machine.system_folder())
        return self.for_safe_call if self.conda_switch else (self._home, *self._system_and_path)

    @property
    def for_safe_call(self) -> tuple[str, ...]:
        """For LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, which Python uses from 3.8."""
        system, windows = str(machine.system_folder()), str(machine.windows_folder())
        conda = layout.conda_folders(Path(self._home)) if _is_conda(self.program) else []
        if self.conda_switch:
            return self._home, windows, os.getcwd(), *conda, *self.path, *self.added, system
        return self._home, *self.added, *([] if self.extensions_use_path else conda), system

    def after_adding(self, folders: Iterable[str]) -> "Search":
        """As a package does on import: with os.add_dll_directory, and at the front of PATH."""
        new = tuple(folders)
        return replace(self, added=(*reversed(new), *self.added), path=(*new, *self.path))

    @property
    def _home(self) -> str:
        return os.path.dirname(self.program)

    @property
    def _system_and_path(self) -> tuple[str, ...]:
        windows = machine.windows_folder()
        return str(machine.system_folder()), str(windows / "System"), str(windows), os.getcwd(), *self.path


def read_search(facts: EnvironmentFacts, variables: Mapping[str, str], monitor: Monitor) -> Search:
    """`variables` go on top of the user's. For a Python that does not start, its files tell most of it."""
    said = watch(facts.environment.executable, monitor, variables).said if facts.interpreter else {}
    everything = {**process.user_environment(), **variables}
    program = said.get("program") or real_program(facts.environment)
    version = dotted(facts.interpreter.version if facts.interpreter else facts.environment.python or "")
    entries = (entry.strip('"') for entry in said.get("path", everything.get("PATH", "")).split(os.pathsep))
    return Search(
        program=program,
        loaded={os.path.basename(path).lower(): path for path in reversed(said.get("loaded", []))},
        path=tuple(os.path.abspath(entry) for entry in entries if entry),
        added=tuple(reversed(said.get("added", []))),
        extensions_use_path=_extensions_use_path(program, version),
        conda_switch=said.get("searches_windows_folder", False),
        from_store="windowsapps" in Path(program.lower()).parts,
    )


def watch(
    python: str,
    monitor: Monitor,
    variables: Mapping[str, str],
    *,
    load: Iterable[str] = (),
    imports: Iterable[str] = (),
) -> target.Answer:
    """Starts that Python, which loads these DLLs and then imports these modules."""
    request = {"load": list(load), "imports": list(imports)}
    return target.run_script(
        python,
        "describe_dlls.py",
        flags=["-S"],
        timeout=120,
        monitor=monitor,
        request=request,
        variables=variables,
    )


def real_program(environment: Environment) -> str:
    home = (venv_config(Path(environment.path)) or {}).get("home")
    return os.path.join(home, "python.exe") if home else environment.executable


def needs_activation(environment: Environment) -> bool:
    """On Windows, an older Python of conda's finds even its own DLLs only through PATH."""
    program = real_program(environment)
    return WINDOWS and _is_conda(program) and _extensions_use_path(program, dotted(environment.python or ""))


def _extensions_use_path(program: str, version: tuple[int, ...]) -> bool:
    """Python stopped that in 3.8. conda's builds went on until 3.8.13 and 3.9.9."""
    return version < (3, 8) or (
        _is_conda(program) and (version < (3, 8, 13) or (3, 9) <= version < (3, 9, 9))
    )


def _is_conda(program: str) -> bool:
    return os.path.isdir(Path(program).with_name("conda-meta"))
