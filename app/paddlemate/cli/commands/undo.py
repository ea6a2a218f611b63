from argparse import Namespace

from paddlemate.cli import reports
from paddlemate.cli.console import Console
from paddlemate.model.text import say
from paddlemate.workflows import history, use


def run(options: Namespace, console: Console) -> int:
    console.fields |= {"plan": [], "changed": False}
    plan = history.plan_undo(options.env, console.monitor)
    if not plan.steps:
        console.line(say("cli.nothing-to-undo", path=plan.prefix))
        elsewhere = next((entry for entry in history.history().entries if entry.can_undo), None)
        if elsewhere and options.env is None:
            console.line(say("cli.undo-elsewhere", command=use.undo_command(elsewhere.change.prefix)))
        return 0
    with console.always_shown():
        reports.steps(plan.steps_and_warnings, console)
    if not console.may_go_ahead(options):
        return 0
    history.apply_undo(plan, console.monitor)
    console.fields["changed"] = True
    console.line(say("history.undone"), status="ok")
    return 0
