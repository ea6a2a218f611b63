"""A toolkit beside the wrong framework."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from paddlemate.knowledge.builds import build_of
from paddlemate.knowledge.toolkits import Line, installed_lines, toolkit_of
from paddlemate.model.environment import Distribution, InstalledFramework
from paddlemate.model.findings import Finding, Severity
from paddlemate.model.remedy import Complete, OtherBuild
from paddlemate.model.requirements import allows, requirements_of
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, say
from paddlemate.model.verification import ToolkitRun
from paddlemate.model.versions import dotted


def misfits(snapshot: Snapshot) -> Iterator[Finding]:
    """What the table foretells is no finding once the toolkit has been seen to work."""
    for framework in snapshot.frameworks:
        own = [
            (d, line)
            for d, line in installed_lines(snapshot.facts)
            if toolkit_of(d)[1].framework == framework.name
        ]
        yield from _wrong_framework(snapshot, framework, own)
        for package, _ in own:
            run = _run_of(snapshot, package)
            if not run or run.state == "failed":
                yield from _mismatched_companion(snapshot, framework, package, run)


def _runs(snapshot: Snapshot) -> tuple[ToolkitRun, ...]:
    return snapshot.verification.toolkits if snapshot.verification else ()


def _run_of(snapshot: Snapshot, package: Distribution) -> ToolkitRun | None:
    return next((run for run in _runs(snapshot) if run.name == toolkit_of(package)[0]), None)


def _wrong_framework(
    snapshot: Snapshot, framework: InstalledFramework, toolkits: Sequence[tuple[Distribution, Line]]
) -> Iterator[Finding]:
    """One finding for all of them, since one other build fixes all."""
    findings = []
    for package, line in toolkits:
        run = _run_of(snapshot, package)
        is_seen_to_work = run and (run.state == "tried" if line.fails_at_use else run.state != "failed")
        # A self-made build is numbered 0.0.0, whatever its source.
        if any(dotted(framework.version)) and not (allows(line.needs, framework.version) or is_seen_to_work):
            needed = framework.package + line.needs
            evidence = say(
                "evidence.unmet-undeclared", by=package.label, requirement=needed, version=framework.version
            )
            finding = _finding("framework-api-mismatch", package, run, evidence)
            findings.append(
                replace(finding, severity=Severity.ERROR, optional=False) if line.fails_at_use else finding
            )
    if findings:
        yield replace(
            min(findings, key=lambda finding: finding.optional),
            evidence=tuple(text for finding in findings for text in finding.evidence),
            remedy=OtherBuild("auto", specifier=",".join(filter(None, (line.needs for _, line in toolkits)))),
        )


def _mismatched_companion(
    snapshot: Snapshot, framework: InstalledFramework, package: Distribution, run: ToolkitRun | None
) -> Iterator[Finding]:
    build = build_of(framework, snapshot.machine.os, snapshot.machine.arch)
    matching = build and dict(build.companions).get(package.name)
    if not (build and matching and snapshot.facts):
        return
    declared = (
        need for need in requirements_of(package, snapshot.facts.markers) if need.name == framework.package
    )
    is_unmet = not all(allows(need.specifier, framework.version) for need in declared)
    if package.version != matching + build.local and (run or is_unmet):
        evidence = say(
            "evidence.companion", package=package.label, build=framework.label, version=matching + build.local
        )
        yield replace(
            _finding("framework-api-mismatch", package, run, evidence), remedy=Complete((package.name,))
        )


def _finding(id: str, package: Distribution, run: ToolkitRun | None, *evidence: Message) -> Finding:
    """Only a warning where the toolkit was not run."""
    return Finding(
        id,
        Severity.ERROR if run else Severity.WARNING,
        (*evidence, *([run.problem] if run and run.problem else [])),
        details=run.output if run and run.problem else "",
        subject=package.name,
        optional=not run,
        explains=(package.name,) if run and run.problem else (),
    )
