"""Where Pythons are installed on Windows."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from paddlemate.system import files, process
from paddlemate.system.windows import machine, registry

_PEP_514 = r"Software\Python"
_MOST_FOLDERS = 200
_NOT_FOR_PROGRAMS = ("windows", "$recycle.bin", "system volume information")


def registered_pythons() -> Iterator[Path]:
    """PEP 514: this user's, then the machine's 64-bit and 32-bit ones."""
    for root in (registry.of_user(_PEP_514), *registry.in_both_views(_PEP_514)):
        for company in (root / name for name in root.children() if name != "PyLauncher"):
            for tag in company.children():
                values = (company / tag / "InstallPath").values()
                if isinstance(program := values.get("executablepath"), str) and program:
                    yield Path(program)
                elif isinstance(folder := values.get(""), str) and folder:
                    yield Path(folder, "python.exe")


def launcher_pythons(variables: Mapping[str, str]) -> list[Path]:
    """What `py` lists, its default first. Asked for a list, it starts and installs no Python."""
    listing = ""
    if launcher := next(programs_on_path("py.exe", variables), None):
        with contextlib.suppress(OSError):
            listing = process.run([launcher, "-0p"], timeout=10).stdout
    lines = sorted(listing.splitlines(), key=lambda line: "*" not in line)
    return [Path(match[0]) for line in lines if (match := re.search(r"[A-Za-z]:\\.*\.exe", line))]


def programs_on_path(name: str, variables: Mapping[str, str]) -> Iterator[Path]:
    """Unlike shutil.which, never from the working folder."""
    folders = (Path(entry.strip('"')) for entry in variables.get("PATH", "").split(os.pathsep))
    return (folder / name for folder in folders if folder.is_absolute() and os.path.lexists(folder / name))


def program_folders(variables: Mapping[str, str]) -> Iterator[Path]:
    """Those that installers suggest, each drive's root, and folders there such as D:\\Software."""
    for name in ("LOCALAPPDATA", "APPDATA", "PROGRAMDATA", "PROGRAMFILES"):
        if folder := variables.get(name):
            yield from (Path(folder), Path(folder, "Programs"), Path(folder, "Continuum"))
    for drive in machine.fixed_drives():
        yield drive
        folders = files.children(drive)[:_MOST_FOLDERS]
        yield from (folder for folder in folders if folder.name.lower() not in _NOT_FOR_PROGRAMS)


def unregistered_pythons(variables: Mapping[str, str]) -> Iterator[Path]:
    """Prefixes in python.org's usual places, which outlast a reinstall of Windows."""
    local = Path(variables.get("LOCALAPPDATA") or Path.home())
    for parent in (local / "Programs/Python", local / "Python", *machine.fixed_drives()):
        yield from (folder for folder in files.children(parent) if folder.name.lower().startswith("python"))
