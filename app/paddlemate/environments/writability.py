"""Refuses, before anything is planned, a place that we must not or cannot write to."""

import os
import re
from pathlib import Path

from paddlemate.knowledge.windows import windows_table
from paddlemate.model.environment import EnvironmentFacts, Interpreter
from paddlemate.model.errors import BadInput, Failure
from paddlemate.model.machine import Host
from paddlemate.model.text import say
from paddlemate.model.windows import LONGEST_PATH
from paddlemate.system import WINDOWS, files, layout
from paddlemate.system.windows import machine

_SYSTEM_PREFIXES = ("/", "/usr", "/usr/local")
_SYSTEM_FOLDERS = (
    *("/bin", "/boot", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys"),
    *("/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/share"),
)
_RESERVED_ON_WINDOWS = re.compile(r'.*[<>:"|?*].*|.*[. ]|(con|prn|aux|nul|com\d|lpt\d)(\..*)?', re.IGNORECASE)


def require_changeable(facts: EnvironmentFacts) -> Interpreter:
    environment, interpreter = facts.environment, facts.interpreter
    if environment.too_old_to_run:
        raise BadInput("python-too-old", say("error.python-too-old", python=facts.python or ""))
    if interpreter is None:
        assert facts.start_problem
        raise Failure(
            "interpreter-broken", say("error.python-broken", problem=facts.start_problem), facts.start_output
        )
    require_repairable(facts)
    return interpreter


def require_repairable(facts: EnvironmentFacts) -> None:
    """Holds also for a Python that does not start."""
    environment, interpreter = facts.environment, facts.interpreter
    prefix = interpreter.prefix if interpreter else environment.path
    sites = [interpreter.site_packages] if interpreter else environment.site_folders[:1]
    if (interpreter and interpreter.externally_managed) or os.path.realpath(prefix) in _SYSTEM_PREFIXES:
        raise Failure("externally-managed", say("error.externally-managed", path=environment.executable))
    if interpreter and not files.is_inside(interpreter.site_packages, prefix):
        raise Failure("unsafe-path", say("error.outside-environment", path=interpreter.site_packages))
    for folder in (prefix, *sites, os.path.dirname(environment.executable)):
        _require_writable(files.nearest_existing(Path(folder)))


def require_vacant(folder: Path) -> None:
    require_usable_folder(folder, must_be_empty=True)


def require_usable_folder(folder: Path, *, must_be_empty: bool = False) -> None:
    # A colon cannot stand in PATH, nor a line break or a stray byte in a script's first line.
    if (
        os.pathsep in str(folder)
        or not str(folder).replace("\u3000", " ").isprintable()
        or _is_reserved(folder)
    ):
        raise BadInput("bad-folder", say("error.folder-name", path=str(folder)))
    if any(files.is_inside(folder, system) for system in _system_folders()):
        raise BadInput("bad-folder", say("error.system-folder", path=str(folder)))
    nearest = files.nearest_existing(folder)
    if not nearest.is_dir() or (nearest != folder and os.path.lexists(folder)):
        raise BadInput(
            "bad-folder", say("error.not-a-folder", path=str(nearest if nearest.is_file() else folder))
        )
    if must_be_empty and nearest == folder and os.listdir(folder):
        raise BadInput("folder-not-empty", say("error.folder-not-empty", path=str(folder)))
    _require_writable(nearest, files_too=nearest == folder)


def require_short_enough(prefix: Path, host: Host) -> None:
    """We could put the files there, but Python could not open them."""
    spare = LONGEST_PATH - windows_table().longest_inner_path - len(f"{layout.site_packages(prefix, '')}/")
    if host.windows and not host.windows.long_paths and spare < 0:
        raise BadInput("long-path", say("error.long-path", path=str(prefix), excess=-spare))


def is_users_own(file: Path) -> bool:
    shared = os.environ.get("PROGRAMDATA", "") if WINDOWS else "/usr"
    in_system = any(files.is_inside(file, system) for system in (*_system_folders(), shared))
    return not in_system and files.may_write(file.parent)


def _system_folders() -> tuple[str, ...]:
    if not WINDOWS:
        return _SYSTEM_FOLDERS
    programs = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)")))
    return str(machine.windows_folder()), *programs


def _is_reserved(folder: Path) -> bool:
    return WINDOWS and (
        folder.drive.startswith("\\\\.") or any(map(_RESERVED_ON_WINDOWS.fullmatch, folder.parts[1:]))
    )


def _require_writable(folder: Path, *, files_too: bool = True) -> None:
    if not files.may_write(folder, files_too=files_too):
        raise Failure("permission-denied", say("error.permission", path=str(folder)))
