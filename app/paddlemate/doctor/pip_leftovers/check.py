"""What an interrupted pip left behind, and the package that went with it."""

from collections.abc import Iterator

from msgspec import Struct

from paddlemate.doctor.advice import reinstalling
from paddlemate.knowledge.frameworks import framework_of_package, subject_of
from paddlemate.model.environment import Distribution
from paddlemate.model.findings import Finding, Severity, Symptom
from paddlemate.model.remedy import SetAside
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import first_few, say


class PipLeftovers(Struct, frozen=True):
    """What pip renamed to ~ame and never removed, and the packages that went with it."""

    renamed_by_pip: tuple[str, ...] = ()
    lost_by_pip: tuple[Distribution, ...] = ()


def interrupted_pip(snapshot: Snapshot) -> Iterator[Finding]:
    leftovers = snapshot.inspection.of(PipLeftovers)
    if not leftovers.renamed_by_pip:
        return
    renamed = say("evidence.pip-renamed", paths=first_few(leftovers.renamed_by_pip, 3))
    # Whether pip was removing or upgrading it is unknown. What others need has a finding of its own.
    for package in leftovers.lost_by_pip:
        is_framework = bool(framework_of_package(package.name))
        yield Finding(
            "install-corrupt",
            Severity.ERROR if is_framework else Severity.WARNING,
            (say("evidence.pip-lost", package=package.label), renamed),
            say("unmanaged.change-yourself", package=package.label) if package.unmanaged else None,
            subject=subject_of(package.name),
            topic="lost",
            causes=(Symptom.NO_FRAMEWORK,),
            remedy=reinstalling(package),
            optional=not is_framework,
        )
    if not leftovers.lost_by_pip:
        inside = tuple(filter(snapshot.holds, leftovers.renamed_by_pip))
        remedy = SetAside(inside) if inside else None
        yield Finding("pip-leftovers", Severity.INFO, (renamed,), remedy=remedy, optional=True)
