"""The installed build against the machine."""

from collections.abc import Iterator

from msgspec.structs import replace

from paddlemate.checks.driver import driver_command_for
from paddlemate.knowledge import nvidia
from paddlemate.knowledge.builds import build_of, builds
from paddlemate.knowledge.toolkits import installed_lines
from paddlemate.model.build import Build
from paddlemate.model.environment import InstalledFramework
from paddlemate.model.findings import Finding, Severity
from paddlemate.model.machine import DriverState
from paddlemate.model.remedy import OtherBuild
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, say
from paddlemate.model.versions import dotted, major_minor
from paddlemate.model.visibility import visible_cards


def build_against_machine(snapshot: Snapshot) -> Iterator[Finding]:
    machine = snapshot.machine
    for framework in snapshot.frameworks:
        build = build_of(framework, machine.os, machine.arch)
        if build is None:
            continue
        name = framework.label
        if build.glibc and machine.glibc and dotted(machine.glibc) < dotted(build.glibc):
            evidence = say("evidence.glibc", build=name, needed=build.glibc, found=machine.glibc)
            yield _misfit("glibc-too-old", snapshot, framework, evidence)
        # A build for processors without AVX has the same name and version, so only a run can tell.
        if build.avx == "required" and machine.avx is False and not _has_twin_without_avx(build):
            yield _misfit("cpu-lacks-avx", snapshot, framework, say("evidence.avx", build=name))


def gpu_build_against_cards(snapshot: Snapshot) -> Iterator[Finding]:
    host, machine = snapshot.host, snapshot.machine
    if not snapshot.needs_gpu or host.driver.state is not DriverState.WORKING:
        return
    cards = visible_cards(host.driver.cards, host.cuda_visible_devices)
    for framework in (found for found in snapshot.frameworks if found.device == "gpu"):
        build = build_of(framework, machine.os, machine.arch)
        name = framework.label
        # The table lists only what is known of a vendor's wheel, so there a miss proves nothing.
        certain = bool(framework.architectures) or (
            build is not None and (build.source.kind == "index" or bool(build.local))
        )
        architectures = framework.architectures or (build.architectures if build else ())
        misses = tuple(
            say("evidence.architecture", build=name, card=card.label, capability=card.compute_capability)
            for card in cards
            if architectures
            and card.compute_capability
            and not nvidia.runs_on(architectures, card.compute_capability)
        )
        if misses:
            severity = snapshot.severity_of_prediction if certain else Severity.WARNING
            known = say("evidence.architectures", list=[f"{sm // 10}.{sm % 10}" for sm in architectures])
            finding = _misfit("gpu-arch-unsupported", snapshot, framework, *misses, known)
            yield replace(finding, severity=severity, stops="gpu", optional=severity is not Severity.ERROR)

        cuda = major_minor(framework.cuda or (build and build.cuda) or "")
        needed = nvidia.minimum_driver(cuda, machine.driver_os) if cuda else None
        if needed and machine.driver and dotted(machine.driver) < dotted(needed):
            evidence = say("evidence.driver-old", build=name, cuda=cuda, needed=needed, found=machine.driver)
            wanted = nvidia.driver_range(needed, (card.compute_capability for card in cards))
            advice = say("next.newer-driver", driver=wanted)
            finding = _misfit("driver-too-old", snapshot, framework, evidence)
            yield replace(finding, specific_advice=advice, command=driver_command_for(host), stops="gpu")


def unused_gpu(snapshot: Snapshot) -> Iterator[Finding]:
    driver = snapshot.host.driver
    cards = driver.cards if driver.state is DriverState.WORKING else ()
    for framework in snapshot.frameworks:
        if framework.device == "cpu" and ((cards and not framework.unmanaged) or snapshot.needs_gpu):
            evidence = (
                say("evidence.cpu-build", build=framework.label),
                *(say("evidence.card", card=card.label) for card in cards),
            )
            yield Finding(
                "cpu-build-installed",
                Severity.ERROR if snapshot.needs_gpu else Severity.WARNING,
                evidence,
                subject=framework.name,
                stops="gpu",
                remedy=OtherBuild("gpu") if cards else None,
                optional=True,  # It works, and the GPU build is gigabytes.
            )


def known_defects(snapshot: Snapshot) -> Iterator[Finding]:
    for framework in snapshot.frameworks:
        build = build_of(framework, snapshot.machine.os, snapshot.machine.arch)
        for defect in build.defects if build else ():
            evidence = say("reason.has-defect", defect=say(f"defect.{defect}"))
            # An error only beside a toolkit that is known to meet it.
            if any(defect in line.defects for _, line in installed_lines(snapshot.facts)):
                yield Finding(
                    "framework-bug", Severity.ERROR, (evidence,), topic=defect, remedy=OtherBuild("auto")
                )
            else:
                yield Finding("framework-bug", Severity.WARNING, (evidence,))


def _has_twin_without_avx(build: Build) -> bool:
    return any(other.avx == "absent" and other.release == build.release for other in builds(build.framework))


def _misfit(id: str, snapshot: Snapshot, framework: InstalledFramework, *evidence: Message) -> Finding:
    severity = snapshot.severity_of_prediction
    return Finding(
        id,
        severity,
        evidence,
        subject=framework.name,
        stops="run",
        remedy=OtherBuild("auto"),
        optional=severity is not Severity.ERROR,
    )
