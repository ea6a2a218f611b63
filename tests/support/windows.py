"""Real Windows environments, and changes to a machine that is thrown away afterwards."""

import contextlib
import ctypes
import hashlib
import os
import shutil
import struct
import subprocess
import sys
import winreg
from pathlib import Path

import pytest
from uv import find_uv_bin

from paddlemate.system import layout
from paddlemate.system.windows import machine
from support.cli import must

FIXTURES = Path(os.path.abspath(os.environ["PADDLEMATE_TEST_FIXTURES"]))
UNDER_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
SYSTEM32 = machine.system_folder()

changes_the_machine = pytest.mark.skipif(
    not (UNDER_WINE or os.environ.get("GITHUB_ACTIONS")), reason="it writes to the registry or System32"
)
needs_wine = pytest.mark.skipif(not UNDER_WINE, reason="real Windows does not let its state be made up so")


def install(prefix, *requirements):
    must(
        [
            find_uv_bin(),
            "pip",
            "install",
            "--no-config",
            "--python",
            layout.interpreter(prefix),
            *requirements,
        ]
    )
    return prefix


def unpack(folder, requirement, python, platform="windows"):
    options = ["--python-version", python, "--python-platform", platform, "--python", sys.executable]
    must(
        [
            find_uv_bin(),
            "pip",
            "install",
            "--no-config",
            "--no-deps",
            *options,
            "--target",
            folder,
            requirement,
        ]
    )
    return folder


def venv_on(base, prefix):
    must([find_uv_bin(), "venv", "--no-project", "--python", base / "python.exe", prefix])
    return prefix


def as_from_python_org(prefix):
    """No conda, its libraries in DLLs, and of the Visual C++ runtime only what Python itself needs."""
    for library in prefix.glob("Library/bin/*.dll"):
        if library.name.startswith(("lib", "ffi", "sqlite")):
            library.rename(prefix / "DLLs" / library.name)
    for name in ("Library", "conda-meta"):
        shutil.rmtree(prefix / name)
    for library in prefix.glob("*.dll"):
        if library.name.startswith(("msvcp", "vcomp", "concrt")):
            library.unlink()
    return prefix


def copy(source, folder, name=None):
    """Never through a hard link into the environment that this one was cloned from."""
    target = folder / (name or source.name)
    folder.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy(source, target)
    return target


@contextlib.contextmanager
def registry_key(path, values, view=winreg.KEY_WOW64_64KEY):
    """`path` starts with HKCU or HKLM. Keys that it makes go again, and values that it changes come back."""
    hive = winreg.HKEY_CURRENT_USER if path.startswith("HKCU") else winreg.HKEY_LOCAL_MACHINE
    kinds = {str: winreg.REG_SZ, int: winreg.REG_DWORD, list: winreg.REG_MULTI_SZ, bytes: winreg.REG_BINARY}
    with contextlib.ExitStack() as stack:
        parts = path.split("\\")[1:]
        for inner in ("\\".join(parts[: count + 1]) for count in range(len(parts))):
            try:
                winreg.OpenKey(hive, inner, 0, winreg.KEY_READ | view).Close()
            except FileNotFoundError:
                winreg.CreateKeyEx(hive, inner, 0, winreg.KEY_READ | view).Close()
                stack.callback(_delete_if_empty, hive, inner, view)
        key = stack.enter_context(winreg.OpenKey(hive, inner, 0, winreg.KEY_ALL_ACCESS | view))
        for name, value in values.items():
            try:
                old, kind = winreg.QueryValueEx(key, name)
                stack.callback(winreg.SetValueEx, key, name, 0, kind, old)
            except FileNotFoundError:
                stack.callback(winreg.DeleteValue, key, name)
            winreg.SetValueEx(key, name, 0, kinds[type(value)], value)
        yield


def _delete_if_empty(hive, path, view):
    with contextlib.suppress(PermissionError):
        winreg.DeleteKeyEx(hive, path, view)


def trusting(certificate):
    """Puts an authority, given in DER, among the system's."""
    thumbprint = hashlib.sha1(certificate).hexdigest().upper()
    key = rf"HKLM\Software\Microsoft\SystemCertificates\Root\Certificates\{thumbprint}"
    return registry_key(key, {"Blob": struct.pack("<III", 32, 1, len(certificate)) + certificate})


def never_wines_own(*names):
    """Else Wine's own DLL replaces one that is missing."""
    overrides = {name.removesuffix(".dll"): "native" for name in names}
    return (
        registry_key(r"HKCU\Software\Wine\DllOverrides", overrides)
        if UNDER_WINE
        else contextlib.nullcontext()
    )


@contextlib.contextmanager
def system_without(*names):
    with contextlib.ExitStack() as stack:
        stack.enter_context(never_wines_own(*names))
        for name in names:
            hidden = (SYSTEM32 / name).rename(SYSTEM32 / f"{name}.hidden")
            stack.callback(hidden.rename, SYSTEM32 / name)
        yield


@contextlib.contextmanager
def running(prefix, code):
    """A Python that has run this code, and waits."""
    command = [layout.interpreter(prefix), "-B", "-c", f"{code}\nprint(flush=True); input()"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        assert process.stdout.readline(), process.stderr.read()
        try:
            yield process
        finally:
            process.communicate(b"\n")
