"""Builds of a framework that PaddleMate did not get, and could not get again."""

from collections.abc import Iterator

from paddlemate.model.findings import Finding, Severity
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import say


def unmanaged_builds(snapshot: Snapshot) -> Iterator[Finding]:
    verification = snapshot.verification
    for framework in (each for each in snapshot.frameworks if each.unmanaged):
        evidence = (say("unmanaged.build", build=framework.label), *framework.unmanaged)
        yield Finding("unmanaged-build", Severity.INFO, evidence, subject=framework.name)
        if framework.device == "other" and verification and verification.device == "cpu":
            yield Finding(
                "gpu-not-checked",
                Severity.WARNING,
                (say("unmanaged.no-device", build=framework.label),),
                say("unmanaged.check-driver"),
                subject=framework.name,
            )
