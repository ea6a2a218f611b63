"""`explain`, and asking for help with what it leaves open."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from paddlemate.explain.scanning import scan
from paddlemate.explain.settling import settled
from paddlemate.explain.verdict import explain_text, verdict
from paddlemate.i18n import Translator
from paddlemate.knowledge.findings import diagnosed_ids
from paddlemate.model.environment import Environment
from paddlemate.model.errors import BadInput, Failure
from paddlemate.model.events import Monitor
from paddlemate.model.explanation import Explanation
from paddlemate.model.snapshot import Diagnosis
from paddlemate.model.text import say
from paddlemate.system import logs


class Log(Struct, frozen=True):
    """A file, or with `text` a name for what was pasted or what we ran."""

    name: str
    text: str | None = None

    def pieces(self, monitor: Monitor) -> Iterator[str]:
        for piece in logs.read_log(self.name) if self.text is None else logs.read_pasted(self.text):
            monitor.check()
            yield piece


def explain(log: Log, monitor: Monitor) -> Explanation:
    monitor.begin(say("activity.read-log"))
    found = scan(log.pieces(monitor))
    if found.is_empty:
        raise BadInput("empty-log", say("error.log-empty"))
    return verdict(found)


def with_environment(
    explanation: Explanation, reference: str, monitor: Monitor
) -> tuple[Explanation, Diagnosis]:
    from paddlemate.workflows.diagnose import diagnose

    diagnosis = diagnose(reference, monitor)
    return settled(explanation, diagnosis), diagnosis


def of_failure(failure: Failure, language: str) -> tuple[Log, Explanation]:
    """One of our own, as a log to report."""
    text = f"{Translator(language).render(failure.message)} [{failure.id}]\n{failure.details}".strip()
    return Log("failure", text), replace(explain_text(failure.details or text), excerpt=text)


def of_diagnosis(diagnosis: Diagnosis) -> Explanation:
    """Its findings, with the output that shows them."""
    snapshot, findings = diagnosis.snapshot, diagnosis.findings
    failed = snapshot.verification and not snapshot.verification.ok
    output = snapshot.output if failed else next(filter(None, (finding.details for finding in findings)), "")
    framework = next((framework.name for framework in snapshot.frameworks), "paddle")
    return replace(explain_text(output), findings=findings, asides=(), framework=framework)


def may_have_a_fix(explanation: Explanation) -> bool:
    """Whether a look at the environment is worth offering."""
    ids = [finding.id for finding in explanation.findings[:1]]
    return any(id in diagnosed_ids() for id in ids) if ids else explanation.has_error


def environment_in(explanation: Explanation, environments: Sequence[Environment]) -> Environment | None:
    """The one whose files the log names."""
    text = explanation.excerpt.replace("\\\\", "\\").lower()
    named = (
        environment
        for environment in environments
        if any(site.lower() in text for site in environment.site_folders)
    )
    return max(named, key=lambda environment: len(environment.path), default=None)
