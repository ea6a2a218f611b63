"""`history` and `undo`."""

from argparse import Namespace

from paddlemate.cli import reports
from paddlemate.cli.console import Console
from paddlemate.model.text import say, size_text
from paddlemate.workflows import history as journal
from paddlemate.workflows import use


def history(options: Namespace, console: Console) -> int:
    found, t = journal.history(options.env), console.t
    console.fields["history"] = [
        {
            "id": entry.change.id,
            "kind": entry.change.kind,
            "environment": entry.change.prefix,
            "time": entry.change.time,
            "state": entry.change.state.value,
            "summary": t.render(entry.change.summary),
            "steps": [t.render(step) for step in entry.change.steps],
            "undoable": entry.can_undo,
            "backup_bytes": entry.backup_size,
        }
        for entry in found.entries
    ]
    console.fields["problems"] = [t.render(problem) for problem in found.problems]
    header = [t(f"column.{name}") for name in ("time", "state", "backup", "change", "path")]
    rows = [
        [
            e.change.local_time,
            t(f"state.{e.change.state}"),
            size_text(e.backup_size),
            t.render(e.change.summary),
            e.change.prefix,
        ]
        for e in found.entries
    ]
    if rows:
        console.table([header, *rows])
    else:
        console.line(say("history.empty"))
    for problem in found.problems:
        console.line(problem, status="warning")
    return 0


def undo(options: Namespace, console: Console) -> int:
    console.fields |= {"plan": [], "changed": False}
    plan = journal.plan_undo(options.env, console.monitor)
    if not plan.steps:
        console.line(say("cli.nothing-to-undo", path=plan.prefix))
        elsewhere = next((entry for entry in journal.history().entries if entry.can_undo), None)
        if elsewhere and options.env is None:
            console.line(say("cli.undo-elsewhere", command=use.undo_command(elsewhere.change.prefix)))
        return 0
    with console.always_shown():
        reports.steps(plan.steps_and_warnings, console)
    if not console.may_go_ahead(options):
        return 0
    journal.apply_undo(plan, console.monitor)
    console.fields["changed"] = True
    console.line(say("history.undone"), status="ok")
    return 0
