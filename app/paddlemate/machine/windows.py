"""What only a Windows machine has: Visual C++ runtimes, the page file, cards that lack a driver."""

import contextlib
import re

from paddlemate.knowledge.windows import windows_table
from paddlemate.model.versions import dotted
from paddlemate.model.windows import VcRuntime, WindowsHost
from paddlemate.system import files, pe
from paddlemate.system.windows import machine, registry

_CONTROL = r"SYSTEM\CurrentControlSet\Control"
_FIRST_BUILD_OF_11 = 22000


def read_windows() -> WindowsHost:
    drive, free = machine.windows_folder(), None
    with contextlib.suppress(OSError):
        free = files.free_bytes(drive) >> 20
    return WindowsHost(
        runtimes=tuple(map(read_runtime, windows_table().runtimes)),
        long_paths=registry.of_machine(rf"{_CONTROL}\FileSystem").values().get("longpathsenabled") == 1,
        code_page=machine.code_page(),
        page_file_grows=_page_file_grows(),
        free_commit_mib=machine.free_commit_mib(),
        system_drive=drive.drive,
        system_drive_free_mib=free,
    )


def windows_name() -> str:
    values = registry.of_machine(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion").values()
    name = str(values.get("productname", "Windows")).removeprefix("Microsoft ")
    build = max(dotted(str(values.get("currentbuildnumber", ""))), default=0)
    # Windows 11 still calls itself 10 there.
    return f"{name.replace('Windows 10', 'Windows 11') if build >= _FIRST_BUILD_OF_11 else name} ({build})"


def read_runtime(id: str) -> VcRuntime:
    table, system = windows_table(), machine.system_folder()
    runtime = table.runtimes[id]
    registered = filter(None, map(_registered_version, registry.in_both_views(runtime.key)))
    common = [name for name in runtime.dlls if name in table.needed_to_install] or runtime.dlls
    versions = (pe.read_identity(str(system / name)).version for name in common)
    return VcRuntime(
        id=id,
        name=runtime.name,
        registered=max(registered, key=dotted, default=None),
        version=min(filter(None, versions), key=dotted, default=None),
        missing=tuple(name for name in common if not pe.machine_of(str(system / name))),
    )


def _registered_version(key: registry.Key) -> str | None:
    values = key.values()
    numbers = [values.get(name) for name in ("major", "minor", "bld")]
    if not all(isinstance(number, int) for number in numbers):
        numbers = [*dotted(str(values.get("version", "")).lstrip("v"))[:3]]
    return ".".join(map(str, numbers)) if numbers and values.get("installed") == 1 else None


def _page_file_grows() -> bool | None:
    """Each entry is a path, then its least and greatest size unless Windows manages them."""
    key = registry.of_machine(rf"{_CONTROL}\Session Manager\Memory Management")
    if (entries := key.values().get("pagingfiles")) is None:
        return None
    sizes = [re.findall(r"\s(\d+)", e) for e in ([entries] if isinstance(entries, str) else entries) if e]
    return any(not any(map(int, pair)) for pair in sizes)
