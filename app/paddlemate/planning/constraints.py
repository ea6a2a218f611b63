"""What must hold so that a change breaks nothing that is already there."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from packaging.requirements import Requirement

from paddlemate.knowledge.builds import undeclared_requirements
from paddlemate.knowledge.frameworks import framework_of_package
from paddlemate.knowledge.toolkits import installed_lines
from paddlemate.model.environment import Distribution, EnvironmentFacts
from paddlemate.model.requirements import Need, allows, reachable_needs, with_met_extras
from paddlemate.model.text import Message, say


class Constraint(Struct, frozen=True):
    name: str
    specifier: str
    reason: Message

    def __str__(self) -> str:
        return self.name + self.specifier


def fixed_versions(packages: Sequence[Distribution]) -> Iterator[Constraint]:
    """Of those that are not ours to replace."""
    in_use = {found.name: found for found in reversed(packages)}
    for found in in_use.values():
        if (reason := why_fixed(found)) and allows(pin := f"=={found.version}", found.version):
            yield Constraint(found.name, pin, reason)


def why_fixed(found: Distribution) -> Message | None:
    if found.from_conda:
        return say("constraint.conda", package=found.label)
    if found.unmanaged:
        return say("constraint.unmanaged", package=found.label)
    return None if found.has_record else say("constraint.unrecorded", package=found.label)


def needs_to_keep(
    protected: Sequence[Distribution], facts: EnvironmentFacts | None, installed: Sequence[Distribution]
) -> Iterator[Constraint]:
    """All that the `protected` packages need: declared, through extras, or by our compatibility data.

    A conflict that predates us is not ours to settle, and must not block the change.
    """
    markers, versions = facts.markers if facts else {}, {d.name: d.version for d in reversed(installed)}
    toolkits = dict(installed_lines(facts))
    roots = [
        with_met_extras(d, installed, markers) if d in toolkits or framework_of_package(d.name) else d
        for d in protected
    ]
    known = [(found.label, line.pins) for found, line in toolkits.items()]
    known += ((each.label, undeclared_requirements(each)) for each in (facts.frameworks if facts else ()))
    labels = {found.label for found in protected}
    needs = [
        Need(pin.name, str(pin.specifier), label)
        for label, pins in known
        if label in labels
        for pin in map(Requirement, pins)
    ]
    for need in dict.fromkeys([*reachable_needs(roots, protected, markers), *needs]):
        if need.specifier and (need.name not in versions or allows(need.specifier, versions[need.name])):
            reason = say("constraint.needs", package=need.by, requirement=need.name + need.specifier)
            yield Constraint(need.name, need.specifier, reason)


def needed_only_by(
    leaving: Sequence[Distribution], staying: Sequence[Distribution], markers: Mapping[str, str]
) -> list[Distribution]:
    """These may follow the leaving packages to other versions, so their present needs bind nothing."""

    def needed_by(roots: Iterable[Distribution]) -> set[str]:
        return {need.name for need in reachable_needs(roots, staying, markers)}

    roots = [with_met_extras(found, staying, markers) for found in leaving]
    below = {name for name in needed_by(roots) if not framework_of_package(name)}
    below -= {found.name for found in staying if why_fixed(found)}
    exclusive = below - needed_by(found for found in staying if found.name not in below)
    return [found for found in staying if found.name in exclusive]


def stranded(
    packages: Iterable[Distribution],
    resolved: Mapping[str, str],
    arriving: Collection[str],
    markers: Mapping[str, str],
) -> list[str]:
    """Those that a resolution left out, and whose needs it would break."""
    return [
        found.name
        for found in packages
        if found.name not in resolved
        and any(
            need.name in arriving and not allows(need.specifier, resolved[need.name])
            for need in reachable_needs([found], (), markers)
        )
    ]


def orphaned_cuda_wheels(
    leaving: Sequence[Distribution], staying: Sequence[Distribution], markers: Mapping[str, str]
) -> list[Distribution]:
    """NVIDIA's wheels that only the leaving build needs. Those of two CUDA versions share folders."""

    def needed_by(roots: Sequence[Distribution]) -> set[str]:
        return {need.name for need in reachable_needs(roots, wheels, markers)}

    wheels = [
        found for found in staying if found.name.startswith(("nvidia-", "cuda-")) and not why_fixed(found)
    ]
    unwanted = needed_by(leaving) - needed_by([found for found in staying if found not in wheels])
    return [found for found in wheels if found.name in unwanted]
