from argparse import Namespace

from msgspec.structs import replace

from paddlemate.cli import private_index, reports, shapes
from paddlemate.cli.console import Console
from paddlemate.i18n import summaries
from paddlemate.model.errors import Failure, Interrupted
from paddlemate.model.findings import has_error
from paddlemate.model.plan import Step
from paddlemate.model.repair import RepairPlan, Result
from paddlemate.model.text import say
from paddlemate.workflows import use
from paddlemate.workflows.repair import Repair


def run(options: Namespace, console: Console) -> int:
    console.fields |= {"plan": [], "changed": False, "findings": [], "verification": None, "attempts": []}
    run = Repair(
        options.env, options.only, index_url=options.index_url, vendor_url=options.vendor_url, kit=options.kit
    )
    run.diagnose(console.monitor)
    steps: list[Step] = []
    try:
        while (plan := run.plan(console.monitor)).ticked:
            steps += (step for fix in plan.ticked for step in fix.steps if step not in steps)
            console.fields["plan"] = shapes.plan(steps, console.t)
            with console.always_shown():
                # The plan needs its reasons, but not the programs' raw output.
                shown = (
                    run.diagnosis.findings
                    if options.dry_run
                    else [f for fix in plan.ticked for f in fix.findings]
                )
                console.findings(replace(finding, details="") for finding in shown)
                _show(run, plan, console)
            if options.dry_run:
                break
            private_index.require_consent(run.sources, options, console)
            console.require_consent(options.yes)
            run.apply(plan, plan.ticked, console.monitor)
        if not options.dry_run:
            run.remember()
    except Interrupted:
        console.fields["changed"] = True
        raise
    finally:
        console.fields["changed"] = console.fields["changed"] or run.changed
        console.fields["attempts"] = shapes.attempts(run.attempts, console.t)
        reports.diagnosis_fields(run.diagnosis, console)
    return _conclude(run, bool(steps), options.dry_run, console)


def _show(run: Repair, plan: RepairPlan, console: Console) -> None:
    console.heading(say("cli.plan"))
    for number, fix in enumerate(plan.ticked, 1):
        titles = tuple(dict.fromkeys(finding.title for finding in fix.findings))
        console.line(f"{number}. {console.t.render(titles)}", indent=2)
        for step in fix.steps:
            console.line(step.summary, indent=5, status="info")
    console.line()
    console.rows(summaries.cost_rows(*run.cost(plan.ticked)))


def _conclude(run: Repair, planned: bool, dry_run: bool, console: Console) -> int:
    if run.attempts:
        console.heading(say("repair.attempts"))
        console.rows(summaries.attempt_rows(run.attempts))
    if not (planned and dry_run):
        reports.diagnosis(run.diagnosis, console)
    console.line()
    if run.changed:
        console.line(say("cli.repair-undo-hint", command=use.undo_command(run.environment.path)))
    elif dry_run or not run.attempts:
        console.line(say("cli.dry-run" if planned else "repair.nothing"))
    failed = next((attempt for attempt in run.attempts if attempt.result is Result.FAILED), None)
    if failed and failed.reason:
        raise Failure(failed.failure_id or "", failed.reason, failed.details)
    return int(has_error(run.diagnosis.findings))
