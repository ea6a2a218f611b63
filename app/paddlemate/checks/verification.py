"""What the real run showed."""

from collections.abc import Callable, Iterator, Sequence

from paddlemate.knowledge.findings import id_of_library
from paddlemate.model.findings import Finding, Severity
from paddlemate.model.remedy import LoadFirst
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, say
from paddlemate.model.verification import Outcome, Run

# A finding, and the test for one that would explain it.
Observation = tuple[Finding, Callable[[Finding], bool]]


def observed(snapshot: Snapshot, predicted: Sequence[Finding]) -> Iterator[Observation]:
    """`predicted` are the findings so far. A failed run always leaves an error."""
    verification = snapshot.verification
    if verification is None:
        return
    notes = []
    for run in verification.runs:
        if run.outcome is Outcome.NOT_CHECKED:
            severity = Severity.INFO if verification.ok else Severity.WARNING
            notes.append(Finding("gpu-not-checked", severity, _evidence(run)))
        elif run.outcome is Outcome.FAILED:
            yield from _failure(run, verification.framework, predicted)
    if (nccl := verification.nccl) and nccl.outcome is Outcome.FAILED:
        notes.append(Finding("nccl-failed", Severity.WARNING, _evidence(nccl), details=nccl.output))
    if snapshot.for_another_machine:
        notes.append(Finding("gpu-unverified", Severity.WARNING, (say("evidence.other-machine"),)))
    if "zlib-clash" in verification.pitfalls:
        notes.append(_zlib_clash(verification.framework))
    yield from ((note, lambda _: False) for note in notes)


def _failure(run: Run, subject: str, predicted: Sequence[Finding]) -> Iterator[Observation]:
    on_gpu = (
        run.fell_back
        or run.missing_library
        or "libcuda.so.1" in run.output
        or (run.card and len(run.stages) > 1)
    )

    def explains(cause: Finding) -> bool:
        if run.shadowed_by:
            return cause.id in ("module-shadowed", "foreign-packages")
        if run.missing_library:
            return cause.id.startswith(("cuda-library", "cudnn", "install-corrupt"))
        return (cause.stops == "gpu" and bool(on_gpu)) or (cause.stops == "run" and not run.fell_back)

    explained = any(cause.severity is Severity.ERROR and explains(cause) for cause in predicted)
    id, evidence, advice = "verification-failed", _evidence(run), None
    if explained:
        advice = say("next.causes-above")
    elif run.missing_library:
        id = id_of_library(run.missing_library)
        evidence = (say("evidence.library-not-loaded", library=run.missing_library),)
    elif run.fell_back:
        id, advice = "gpu-not-visible", say("next.read-output")
    # That it computed on the CPU adds nothing to knowing why.
    if not (explained and run.fell_back):
        yield Finding(id, Severity.ERROR, evidence, advice, details=run.output, subject=subject), explains


def _zlib_clash(framework: str) -> Finding:
    return Finding(
        "framework-bug",
        Severity.WARNING,
        (say("evidence.zlib-clash"),),
        say("next.zlib-clash"),
        subject=framework,
        topic="zlib-clash",
        remedy=LoadFirst({"libz.so.1": "libz.so.1"}, (framework,)),
        optional=True,
    )


def _evidence(run: Run) -> tuple[Message, ...]:
    assert run.problem
    return (say("evidence.on-card", card=run.card, problem=run.problem) if run.card else run.problem,)
