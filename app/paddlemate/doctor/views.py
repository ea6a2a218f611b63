"""An environment with several frameworks: each is judged alone, and the findings are put together."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from paddlemate.model.findings import Finding, Severity, has_error
from paddlemate.model.snapshot import Diagnosis, Snapshot
from paddlemate.model.text import say


def views_of(snapshot: Snapshot, only: str | None = None) -> list[Snapshot]:
    facts = snapshot.facts
    if facts is None or not facts.frameworks:
        return [snapshot]
    wanted = [framework for framework in facts.frameworks if only in (None, framework.name)]
    views = [replace(facts, frameworks=(framework,)) for framework in wanted] or [
        replace(facts, frameworks=())
    ]
    return [replace(snapshot, facts=each) for each in views]


def combined(each: Sequence[Diagnosis]) -> Diagnosis:
    """The first framework with a fault leads."""
    if len(each) == 1:
        return each[0]
    each = sorted(each, key=lambda one: (one.snapshot.computes, not has_error(one.findings)))
    views = tuple(one.snapshot for one in each)
    frameworks = tuple(framework for view in views for framework in view.frameworks)
    lead = views[0]
    assert lead.facts
    inspection = replace(
        lead.inspection,
        needs=tuple(need for view in views for need in view.inspection.needs),
        needed=frozenset().union(*(view.inspection.needed for view in views)),
    )
    whole = replace(lead, facts=replace(lead.facts, frameworks=frameworks), inspection=inspection)
    findings: dict[tuple[str, str, str], Finding] = {}
    for one in each:
        others = {framework.name for framework in frameworks if framework not in one.snapshot.frameworks}
        for finding in (f for f in one.findings if f.subject not in others):
            findings[finding.key] = min(findings.get(finding.key, finding), finding, key=_gravity)
    return Diagnosis(whole, tuple(sorted([*findings.values(), *_two_on_the_gpu(whole)], key=_gravity)), views)


def _two_on_the_gpu(snapshot: Snapshot) -> Iterator[Finding]:
    builds = [framework.label for framework in snapshot.frameworks if snapshot.device_for(framework) == "gpu"]
    if len(builds) > 1:
        yield Finding(
            "framework-clash", Severity.WARNING, (say("evidence.two-gpu-frameworks", builds=builds),)
        )


def _gravity(finding: Finding) -> int:
    return list(Severity).index(finding.severity)
