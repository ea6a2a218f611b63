"""Where things lie inside an environment."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from paddlemate.model.versions import dotted
from paddlemate.system import files

# The toolkit's libraries. The driver's own (libcuda, libnvidia-ml) must come from the system.
CUDA_LIBRARY_NAME = re.compile(
    r"lib(cudart|cublas\w*|cudnn\w*|cufftw?|curand|cusolver\w*|cusparse|cupti|nccl"
    r"|nvrtc[\w-]*|nvjpeg|nvJitLink|nvToolsExt)\.so[.\d]*"
)


PRELOAD_PREFIX = "_paddlemate_"


def interpreter(prefix: Path) -> Path:
    return prefix / "bin/python"


def site_packages(prefix: Path, python: str) -> Path:
    return prefix / f"lib/python{python}/site-packages"


def record_rows(metadata_folder: str) -> Iterator[list[str]]:
    """The rows of an installed package's RECORD; none if it has no such file."""
    return csv.reader(files.read_text(Path(metadata_folder, "RECORD")).replace("\0", "").splitlines())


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
        links.setdefault(name.partition(".so")[0] + ".so", links[name])
    # An environment may hold two versions, and its own bare name may lead to the wrong one.
    return links | {bare: links[soname] for bare, soname in sonames.items() if soname in links}


def library_store(prefix: Path) -> Path:
    """For system libraries that the machine lacks."""
    return prefix / "lib/paddlemate-libraries/conda-forge"
