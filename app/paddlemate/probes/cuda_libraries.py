"""CUDA libraries that an environment already holds."""

import os
from collections.abc import Sequence
from pathlib import Path

from paddlemate.knowledge.cuda_libraries import LibraryPackage
from paddlemate.model.environment import EnvironmentFacts
from paddlemate.system import files, layout


def present_libraries(
    facts: EnvironmentFacts, cuda: str, packages: Sequence[LibraryPackage]
) -> dict[str, list[str]]:
    """The files of each package that is there, in our own store, from conda or from NVIDIA's wheels."""
    prefix = Path(facts.environment.path)
    places = [layout.cuda_store(prefix, cuda)]
    # cuDNN's file name does not tell which CUDA it is for, so it counts only beside a fitting runtime.
    if packages and _holds(prefix / "lib", packages[0]):
        places.append(prefix / "lib")
    found = {}
    for package in packages:
        folders = list(places)
        if (wheel := facts.distribution(package.name)) and not wheel.external:
            folders += [part / "lib" for part in files.children(Path(wheel.metadata_path).parent / "nvidia")]
        if folder := next((folder for folder in folders if _holds(folder, package)), None):
            names = filter(layout.CUDA_LIBRARY_NAME.fullmatch, files.names_in(folder))
            found[package.name] = [str(folder / name) for name in names if os.path.exists(folder / name)]
    return found


def links_are_complete(link_folder: Path, libraries: Sequence[str]) -> bool:
    return all(os.path.exists(link_folder / name) for name in layout.link_names(libraries, {}))


def _holds(folder: Path, package: LibraryPackage) -> bool:
    return all(os.path.exists(folder / name) for name in package.provides)
