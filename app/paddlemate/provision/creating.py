"""Makes a new venv or conda environment."""

from pathlib import Path

from paddlemate.changes.conda_listing import plan_listing
from paddlemate.changes.transaction import Transaction
from paddlemate.model.events import Monitor
from paddlemate.model.plan import Plan, Step
from paddlemate.model.text import say
from paddlemate.packages import conda
from paddlemate.packages.stage import create_venv


def creation_steps(plan: Plan) -> list[Step]:
    target, conda_packages = plan.target, plan.python_packages
    if target.facts or target.is_kit:
        return []
    if target.base:
        base = target.base.environment.executable
        return [Step(say("step.create-venv", path=target.prefix, python=target.python, base=base))]
    steps = [
        Step(say("step.create-conda", path=target.prefix, python=target.python, count=len(conda_packages)))
    ]
    if listing := plan_listing(Path(target.prefix)):
        steps.append(Step(say("step.list-with-conda", file=listing.file)))
    return steps


def create_environment(work: Transaction, plan: Plan, monitor: Monitor) -> None:
    monitor.begin(say("activity.create"))
    if base := plan.target.base:
        create_venv(work.prefix, base.environment.executable, work.scratch / "uv", monitor)
    else:
        conda.link(plan.python_packages, work.prefix, work.scratch / "conda", monitor)
        work.list_with_conda()
