"""Where things lie inside an environment."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from paddlemate.model.versions import dotted
from paddlemate.system import WINDOWS, files

# The toolkit's libraries. The driver's own (libcuda, libnvidia-ml) must come from the system.
CUDA_LIBRARY_NAME = re.compile(
    r"lib(cudart|cublas\w*|cudnn\w*|cufftw?|curand|cusolver\w*|cusparse|cupti|nccl"
    r"|nvrtc[\w-]*|nvjpeg|nvJitLink|nvToolsExt)\.so[.\d]*"
    r"|(?i:((cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|nvrtc|nvjpeg)[\w-]*64_\w+|nvJitLink_\w+|zlibwapi)\.dll)"
)
EXTRA_NOTE = "# extra: "  # in a package's REQUESTED file, which may hold comments
PRELOAD_PREFIX = "_paddlemate_"
LIBRARIES = "Library/bin" if WINDOWS else "lib"  # where a conda package puts them
SKELETON_DEPTH = 2 if WINDOWS else 3  # Lib/site-packages, or lib/python3.x/site-packages

_CONDA_PATH = ("Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin")


def interpreter(prefix: Path) -> Path:
    if not WINDOWS:
        return prefix / "bin/python"
    is_venv = os.path.exists(prefix / "pyvenv.cfg") or os.path.exists(prefix / "Scripts/python.exe")
    return prefix / ("Scripts/python.exe" if is_venv else "python.exe")


def site_packages(prefix: Path, python: str) -> Path:
    return prefix / ("Lib/site-packages" if WINDOWS else f"lib/python{python}/site-packages")


def user_site(python: str) -> Path:
    if WINDOWS:
        roaming = Path(os.environ.get("APPDATA") or Path.home())
        return roaming / f"Python/Python{python.replace('.', '')}/site-packages"
    return Path.home() / f".local/lib/python{python}/site-packages"


def conda_folders(prefix: Path) -> list[str]:
    """What conda's activation puts on the Windows PATH, after the prefix itself."""
    return [str(prefix / folder) for folder in _CONDA_PATH]


def activated(prefix: str | Path, variables: Mapping[str, str]) -> dict[str, str]:
    """PATH for a conda environment's Python on Windows, where without it some lack even ssl."""
    if not (WINDOWS and os.path.isdir(Path(prefix, "conda-meta"))):
        return {}
    return {"PATH": os.pathsep.join([str(prefix), *conda_folders(Path(prefix)), variables.get("PATH", "")])}


def record_rows(metadata_folder: str) -> Iterator[list[str]]:
    """The rows of an installed package's RECORD; none if it has no such file."""
    return csv.reader(files.read_utf8(Path(metadata_folder, "RECORD")).replace("\0", "").splitlines())


def cuda_store(prefix: Path, cuda: str) -> Path:
    """Private, so that another framework's CUDA packages in the same environment stay as they are."""
    return prefix / "lib/paddlemate-cuda" / cuda


def link_names(libraries: Iterable[str], sonames: Mapping[str, str]) -> dict[str, str]:
    """Each library under its own name, and under the bare `.so` name that Paddle 1.x and 2.x ask for.

    All are linked, since a linked library looks for its companions beside the link.
    """
    links: dict[str, str] = {}
    for path in libraries:
        links.setdefault(os.path.basename(path), path)
    for name in sorted(links, key=lambda name: dotted(name.partition(".so.")[2]), reverse=True):
        if ".so" in name:
            links.setdefault(name.partition(".so")[0] + ".so", links[name])
    # An environment may hold two versions, and its own bare name may lead to the wrong one.
    return links | {bare: links[soname] for bare, soname in sonames.items() if soname in links}


def library_store(prefix: Path) -> Path:
    """For system libraries that the machine lacks."""
    return prefix / ("Lib" if WINDOWS else "lib") / "paddlemate-libraries/conda-forge"
