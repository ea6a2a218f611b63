from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from paddlemate.model.text import Message, say


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Finding(Struct, frozen=True):
    """`command` is for the user to copy; `details` is raw program output."""

    id: str
    severity: Severity
    evidence: tuple[Message, ...] = ()
    specific_advice: Message | None = None
    command: str = ""
    details: str = ""

    @property
    def title(self) -> Message:
        return say(f"finding.{self.id}.title")

    @property
    def advice(self) -> Message:
        return self.specific_advice or say(f"finding.{self.id}.advice")


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)
