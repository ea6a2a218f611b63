"""What installed packages require of each other."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from paddlemate.model.environment import Distribution, EnvironmentFacts


class Need(Struct, frozen=True):
    name: str
    specifier: str
    by: str  # a package and its version
    declared: bool = True


def requirements_of(distribution: Distribution, markers: Mapping[str, str]) -> Iterator[Requirement]:
    """Those that apply in this environment, without extras."""
    for text in distribution.requires:
        try:
            requirement = Requirement(text)
            if requirement.marker is None or requirement.marker.evaluate({**markers, "extra": ""}):
                requirement.name = canonicalize_name(requirement.name)
                yield requirement
        except (InvalidRequirement, InvalidVersion, UndefinedComparison, UndefinedEnvironmentName):
            continue


def allows(specifier: SpecifierSet | str, version: str) -> bool:
    try:
        return SpecifierSet(str(specifier)).contains(Version(version), prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return False


def needs_of(root: Distribution, undeclared: Iterable[str], facts: EnvironmentFacts) -> tuple[Need, ...]:
    """All that `root` needs, directly or through other packages."""
    extra = map(Requirement, undeclared)
    needs = [Need(need.name, str(need.specifier), root.label, declared=False) for need in extra]
    waiting = [root, *filter(None, (facts.distribution(need.name) for need in needs))]
    for found in waiting:
        for need in requirements_of(found, facts.markers):
            needs.append(Need(need.name, str(need.specifier), found.label))
            if (supplier := facts.distribution(need.name)) and supplier not in waiting:
                waiting.append(supplier)
    return tuple(needs)
