"""Ties a failed run to the findings about CUDA's libraries, by what the framework said of them."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from paddlemate.doctor.cuda_libraries.check import LinkCuda
from paddlemate.knowledge.builds import build_of
from paddlemate.knowledge.cuda_libraries import library_packages
from paddlemate.knowledge.findings import id_of_library
from paddlemate.model.findings import Finding, Severity, Stops, Symptom
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import say
from paddlemate.model.verification import Outcome, Run

_LIBRARY_IDS = ("cuda-library", "cudnn", "zlibwapi")
_ABORTED_ON = re.compile(
    r"(?:Could not (?:load library|locate) |what\(\).*dynamic library \()((?:lib)?cu\w+|zlibwapi)"
)


def with_library_failures(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    runs = snapshot.verification.runs if snapshot.verification else ()
    failed = [run for run in runs if run.outcome is Outcome.FAILED]
    findings = [_as_a_cause(f, failed) if f.id.startswith(_LIBRARY_IDS) else f for f in findings]
    unloaded = next((run for run in failed if run.missing_library), None)
    errors = (finding for finding in findings if finding.severity is Severity.ERROR)
    if unloaded and not any(Symptom.LIBRARY_NOT_LOADED in error.causes for error in errors):
        findings.insert(0, _not_loaded(snapshot, unloaded))
    return findings


def _as_a_cause(finding: Finding, failed: Sequence[Run]) -> Finding:
    finding = replace(finding, causes=(*finding.causes, Symptom.LIBRARY_NOT_LOADED))
    if finding.topic == "unactivated":
        return replace(finding, remedy=LinkCuda())
    # Even on the CPU, a GPU build opens cuDNN for a convolution, and dies if it is wrong or incomplete.
    if finding.id == "cudnn-mismatch" and any(run.stages[-1].name == "numbers" for run in failed):
        return replace(finding, stops=Stops.RUN)
    if unloaded := next(filter(None, (_ABORTED_ON.search(run.output) for run in failed)), None):
        family = next((name for name in ("cudnn", "zlibwapi") if name in unloaded[1]), "cuda-library")
        return replace(finding, stops=Stops.RUN if finding.id.startswith(family) else Stops.NOTHING)
    return finding


def _not_loaded(snapshot: Snapshot, run: Run) -> Finding:
    assert snapshot.framework and run.missing_library
    build = build_of(snapshot.framework, snapshot.machine.os, snapshot.machine.arch)
    can_supply = build and build.cuda and not build.declares_cuda and library_packages(build.cuda, build.os)
    return Finding(
        id_of_library(run.missing_library),
        Severity.ERROR,
        (say("evidence.library-not-loaded", library=run.missing_library),),
        details=run.output,
        subject=snapshot.framework.name,
        causes=(Symptom.LIBRARY_NOT_LOADED,),
        remedy=LinkCuda() if can_supply else None,
    )
