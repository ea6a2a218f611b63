"""What an interrupted pip leaves: folders renamed to ~ame, which nothing imports or lists."""

from pathlib import Path

from msgspec.structs import replace

from paddlemate.doctor.look import Look
from paddlemate.doctor.pip_leftovers.check import PipLeftovers
from paddlemate.environments.distributions import is_renamed_by_pip, read_distribution
from paddlemate.environments.frameworks import installed_frameworks, orphan_in
from paddlemate.knowledge.frameworks import frameworks, subject_of
from paddlemate.model.environment import Distribution
from paddlemate.model.inspection import Inspection
from paddlemate.system import files


def probe(look: Look, inspection: Inspection) -> Inspection:
    facts = look.facts
    paths = [
        Path(site, name)
        for site in facts.site_folders
        for name in files.names_in(site)
        if is_renamed_by_pip(name)
    ]
    present = {subject_of(package.name) for package in facts.distributions} | {
        f.name for f in facts.frameworks
    }
    lost: dict[str, Distribution] = {}
    # Metadata comes first, since it says more than a framework's version file.
    for path in sorted(paths, key=lambda path: path.suffix != ".dist-info"):
        package = _listed_in(path) if path.suffix == ".dist-info" else _framework_in(path)
        if package and subject_of(package.name) not in present:
            lost.setdefault(subject_of(package.name), package)
    return inspection.adding(PipLeftovers(tuple(map(str, paths)), tuple(lost.values())))


def _listed_in(metadata: Path) -> Distribution | None:
    package = read_distribution(metadata)
    if package is None or is_renamed_by_pip(package.name):
        return None
    is_foreign = any(build.unmanaged for build in installed_frameworks([package]))
    return replace(package, unmanaged=package.unmanaged or is_foreign)


def _framework_in(folder: Path) -> Distribution | None:
    for name, framework in frameworks().items():
        # pip replaces as many of the first letters as it takes to get a free name.
        is_namesake = len(folder.name) == len(framework.module) and folder.name[3:] == framework.module[3:]
        if is_namesake and (orphan := orphan_in(name, folder)):
            return Distribution(name=orphan.package, version=orphan.version, unmanaged=orphan.unmanaged)
    return None
