"""Supplies, from conda-forge, the system libraries that Qt and Paddle need and this machine lacks.

Takes a folder, and prints it if it has to go on LD_LIBRARY_PATH.
"""

import ctypes
import os
import re
import shutil
import sys
from pathlib import Path

from paddlemate.model.events import Monitor
from paddlemate.packages import conda
from paddlemate.packages.download import download
from paddlemate.system import elf
from paddlemate.system.http import Client

PACKAGE_OF = {
    "libEGL.so.1": "libegl",
    "libGL.so.1": "libgl",
    "libdbus-1.so.3": "dbus",
    "libfontconfig.so.1": "fontconfig",
    "libfreetype.so.6": "freetype",
    "libglib-2.0.so.0": "libglib",
    "libgthread-2.0.so.0": "libglib",
    "libgomp.so.1": "libgomp",
    "libxkbcommon.so.0": "libxkbcommon",
    "libX11.so.6": "xorg-libx11",
}


def loads(name):
    try:
        return bool(ctypes.CDLL(name))
    except OSError:
        return False


def supply(missing, folder):
    os.environ["PADDLEMATE_HOME"] = str(folder / "downloads")
    packages = conda.solve(sorted({PACKAGE_OF[name] for name in missing}), Monitor())
    download(packages, Client(), Monitor())
    offered = {}
    for package in packages:
        conda.extract(package, folder / "packages" / package.name, Monitor())
        libraries = {
            path: elf.read_library(str(path)) for path in folder.glob(f"packages/{package.name}/lib/*.so*")
        }
        offered |= {library.soname: path for path, library in libraries.items() if library}
    # With all that they need, since the system's own copies may be too old for them.
    for name in missing:
        if not (folder / name).exists() and not re.match(r"lib(stdc|gcc|z\.)", name):
            shutil.copy(offered[name], folder / name)
            missing += offered.keys() & elf.read_library(str(folder / name)).needed


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if lacking := [name for name in PACKAGE_OF if not loads(name)]:
        if not all((target / name).exists() for name in lacking):
            supply(lacking, target)
        print(target)
