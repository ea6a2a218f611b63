"""Runs today's checks on the facts that a bundle holds."""

import msgspec
from msgspec.structs import replace

from paddlemate.doctor.judging import judge_all
from paddlemate.doctor.topics import TOPICS
from paddlemate.doctor.views import views_of
from paddlemate.model.bundle import Bundle, StoredView
from paddlemate.model.findings import Finding, ProbeFailure
from paddlemate.model.inspection import Inspection
from paddlemate.model.snapshot import Snapshot
from paddlemate.report.stored_inspection import inspection_from


def rejudged(bundle: Bundle) -> tuple[Finding, ...]:
    snapshot = bundle.diagnosis.snapshot
    views = [view for stored in bundle.stored_views for view in _views(snapshot, stored)]
    return judge_all(views).findings


def _views(snapshot: Snapshot, stored: StoredView) -> list[Snapshot]:
    """The first release kept the facts of only the framework that it had verified first."""
    name = stored.framework or (stored.verification.framework if stored.verification else None)
    return views_of(replace(snapshot, verification=stored.verification, inspection=_inspection(stored)), name)


def _inspection(stored: StoredView) -> Inspection:
    try:
        return inspection_from(stored.inspection, (topic.facts for topic in TOPICS if topic.facts))
    except msgspec.ValidationError as error:
        return Inspection(failed_probes=(ProbeFailure.of(inspection_from, error),))
