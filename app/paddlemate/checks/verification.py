"""What the real run showed."""

from collections.abc import Iterator, Sequence

from paddlemate.model.findings import Finding, Severity, has_error
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, say
from paddlemate.model.verification import Outcome, Run


def observed(snapshot: Snapshot, predicted: Sequence[Finding]) -> Iterator[Finding]:
    """`predicted` are the findings so far. A failed run always leaves an error."""
    verification = snapshot.verification
    if verification is None:
        return
    for run in verification.runs:
        if run.outcome is Outcome.NOT_CHECKED:
            yield Finding(
                "gpu-not-checked", Severity.INFO if verification.ok else Severity.WARNING, _evidence(run)
            )
        elif run.outcome is Outcome.FAILED:
            yield from _failure(run, explained=has_error(predicted))
    if verification.nccl and verification.nccl.outcome is Outcome.FAILED:
        yield Finding(
            "nccl-failed", Severity.WARNING, _evidence(verification.nccl), details=verification.nccl.output
        )
    if snapshot.for_another_machine:
        yield Finding("gpu-unverified", Severity.WARNING, (say("evidence.other-machine"),))


def _failure(run: Run, explained: bool) -> Iterator[Finding]:
    if run.shadowed_by:
        yield Finding("module-shadowed", Severity.ERROR, (say("evidence.shadow", path=run.shadowed_by),))
    elif run.missing_library:
        id = "cudnn-missing" if "cudnn" in run.missing_library else "cuda-library-missing"
        evidence = say("evidence.library-not-loaded", library=run.missing_library)
        yield Finding(id, Severity.ERROR, (evidence,), details=run.output)
    elif run.fell_back:
        if not explained:
            yield Finding(
                "gpu-not-visible", Severity.ERROR, _evidence(run), say("next.read-output"), details=run.output
            )
    else:
        advice = say("next.causes-above") if explained else None
        yield Finding("verification-failed", Severity.ERROR, _evidence(run), advice, details=run.output)


def _evidence(run: Run) -> tuple[Message, ...]:
    assert run.problem
    return (say("evidence.on-card", card=run.card, problem=run.problem) if run.card else run.problem,)
