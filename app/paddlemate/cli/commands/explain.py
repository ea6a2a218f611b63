from argparse import Namespace

from paddlemate.cli import reports, shapes
from paddlemate.cli.console import Console
from paddlemate.i18n import summaries
from paddlemate.model.text import say
from paddlemate.system import streams
from paddlemate.workflows import bundle as bundles
from paddlemate.workflows import explain


def run(options: Namespace, console: Console) -> int:
    console.fields["findings"] = []
    with console.waiting_for_input(options.log == "-"):
        found = explain.explain(explain.Log(options.log), console.monitor)
    diagnosis = None
    if options.env is not None:
        found, diagnosis = explain.with_environment(found, options.env, console.monitor)
    request = bundles.help_request(found, diagnosis, console.t.language, console.monitor)
    console.fields |= {
        "findings": shapes.findings(found.findings, console.t),
        "other_findings": shapes.findings(found.asides, console.t),
        "key_line": found.key_line,
        "search_url": request.search_url,
        "bug_report": request.report,
    }
    if options.report:
        streams.make_room_for(request.report)
        console.line(request.report)
        return 0
    status, headline = summaries.explanation_headline(found)
    console.line(headline, status=status, bold=True)
    if found.has_error and not found.findings:
        console.line(say("evidence.log-line", line=found.key_line), indent=4)
    console.findings(found.findings)
    if found.asides:
        console.heading(say("explain.asides"))
        console.findings(found.asides)
    if diagnosis:
        reports.repair_hint([*found.findings, *found.asides], diagnosis.snapshot.prefix, console)
    elif explain.may_have_a_cure(found):
        console.line()
        console.line(say("cli.explain-with-env"))
    if not found.findings or found.findings[0].likely:
        console.line()
        if request.search_url:
            console.line(say("cli.search", url=request.search_url))
        console.line(say("cli.report-hint", url=request.new_issue_url))
    return 0
