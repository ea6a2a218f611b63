"""The text of each file in a bundle."""

import json

import msgspec

from paddlemate.i18n import Translator
from paddlemate.model.bundle import Bundle, StoredView
from paddlemate.report import sections, stored
from paddlemate.report.page import html_report
from paddlemate.report.stored_inspection import document_of


def files_of(bundle: Bundle, bug_report: str, t: Translator) -> dict[str, str]:
    snapshot = bundle.diagnosis.snapshot
    findings = stored.Findings(
        tuple(stored.stored(finding, t) for finding in bundle.diagnosis.findings),
        {log.name: tuple(stored.stored(finding, t) for finding in log.findings) for log in bundle.logs},
    )
    facts = stored.Facts(
        host=snapshot.host,
        environment=snapshot.facts,
        verification=snapshot.verification,
        runtime_dlls=snapshot.inspection.windows.runtime,
    )
    views = [
        StoredView(
            view.framework.name if view.framework else None, view.verification, document_of(view.inspection)
        )
        for view in bundle.diagnosis.views
    ]
    texts = {
        "report.html": html_report(bundle, t),
        "bug-report.md": bug_report,
        "findings.json": _json(findings),
        "machine.json": _json(snapshot.machine),
        "facts.json": _json(facts),
        "inspection.json": _json(document_of(snapshot.inspection)),
        **({"frameworks.json": _json(views)} if views else {}),
        "baseline.json": _json(snapshot.baseline),
        "packages.txt": sections.packages(snapshot),
        "settings.json": _json(bundle.settings),
        "variables.json": _json(bundle.variables),
        "verification.txt": sections.verification_output(bundle.diagnosis),
        "history.txt": sections.history(bundle.history, t),
        **({"conda-history.txt": bundle.conda_history} if bundle.conda_history else {}),
        **({"paddlemate.log": bundle.own_log} if bundle.own_log else {}),
        **{f"logs/{log.name}": log.text for log in bundle.logs},
    }
    manifest = stored.Manifest(
        format=stored.FORMAT,
        created=bundle.created,
        paddlemate=bundle.version,
        language=t.language,
        paths=bundle.paths,
        files=tuple(texts),
    )
    # A path that is not UTF-8 holds lone surrogates, which this spells as JSON's escapes.
    return {
        name: text.encode(errors="backslashreplace").decode()
        for name, text in {**texts, "manifest.json": _json(manifest)}.items()
    }


def _json(record: object) -> str:
    return json.dumps(msgspec.to_builtins(record), ensure_ascii=False, indent=1) + "\n"
