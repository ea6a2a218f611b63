from argparse import Namespace

from paddlemate.cli import reports
from paddlemate.cli.console import Console
from paddlemate.workflows import runtime


def run(options: Namespace, console: Console) -> int:
    console.fields |= {"plan": [], "changed": False, "restart_needed": False}
    plan = runtime.plan_runtime(options.runtime, options.source)
    with console.always_shown():
        reports.steps(plan.steps, console)
    if not console.may_go_ahead(options):
        return 0
    try:
        done = runtime.install_runtime(plan, console.monitor)
    except runtime.RanInVain:
        console.fields["changed"] = True
        raise
    console.fields |= {"changed": done.changed, "restart_needed": done.needs_restart}
    console.line(done.message, status="info" if done.needs_restart else "ok")
    return 0
