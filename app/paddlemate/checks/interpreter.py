"""Whether the environment's Python starts, and holds a framework."""

from collections.abc import Iterator

from paddlemate.knowledge.frameworks import framework_of_package
from paddlemate.model.findings import Finding, Severity
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import say


def python_starts(snapshot: Snapshot) -> Iterator[Finding]:
    facts = snapshot.facts
    if facts and facts.start_problem:
        yield Finding(
            "interpreter-broken", Severity.ERROR, (facts.start_problem,), details=facts.start_output
        )
    elif facts and facts.environment.too_old_to_run:
        evidence = say("evidence.python-too-old", python=facts.python or "")
        yield Finding("python-too-old", Severity.INFO, (evidence,))


def framework_is_installed(snapshot: Snapshot) -> Iterator[Finding]:
    facts = snapshot.facts
    if facts and not facts.frameworks and (snapshot.verification or not facts.environment.frameworks):
        # An environment without a framework is healthy, unless one was to be verified.
        severity = Severity.ERROR if snapshot.verification else Severity.INFO
        yield Finding(
            "framework-not-installed", severity, (say("evidence.no-framework", path=facts.environment.path),)
        )


def framework_is_its_own(snapshot: Snapshot) -> Iterator[Finding]:
    for framework in snapshot.frameworks:
        own = snapshot.facts.own_distributions if snapshot.facts else ()
        if framework.external and any(framework_of_package(found.name) == framework.name for found in own):
            yield Finding(
                "foreign-packages", Severity.ERROR, (say("evidence.foreign", path=framework.folder),)
            )
