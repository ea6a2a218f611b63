"""A change of our own that was cut off half-way."""

from collections.abc import Sequence

from paddlemate.model.findings import Finding, Severity, has_error
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import say


def with_interruption(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    """It comes first: any error may be the half-made change, and Repair waits until that is undone."""
    interrupted = [
        Finding(
            "interrupted-change",
            Severity.ERROR if has_error(findings) else Severity.WARNING,
            (say("evidence.interrupted", change=change.summary, time=change.local_time),),
            command=snapshot.shell.command("paddlemate", "undo", "--env", change.prefix),
        )
        for change in snapshot.interrupted
    ]
    return [*interrupted, *findings]
