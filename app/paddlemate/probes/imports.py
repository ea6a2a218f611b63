"""Really imports the packages whose files or metadata give a reason to doubt them."""

from collections.abc import Mapping, Sequence
from functools import partial

from paddlemate.knowledge.toolkits import toolkit_table
from paddlemate.model.environment import Environment
from paddlemate.model.events import Monitor
from paddlemate.model.inspection import FailedImport
from paddlemate.model.text import say
from paddlemate.system import layout, process, target
from paddlemate.system.workers import side_by_side

_TIME_LIMIT = 120
_SECONDS_FOR_EACH_MORE = 10
_OUTPUT_KEPT = 8000

Modules = Mapping[str, Sequence[str]]  # by package


def try_imports(
    environment: Environment, alone: Modules, together: Modules, monitor: Monitor
) -> dict[str, FailedImport | None]:
    """None for a package that imports. `together` share a process; a failure counts once seen alone."""
    shared = [module for name, modules in together.items() if name not in alone for module in modules]
    imported = _imported(_run(environment, shared, monitor)) if shared else set()
    doubtful = {name: modules for name, modules in together.items() if not imported.issuperset(modules)}
    doubtful |= alone
    tries = [partial(_failure, environment, modules, monitor) for modules in doubtful.values()]
    return dict.fromkeys(together) | dict(zip(doubtful, side_by_side(tries, monitor), strict=True))


def _failure(environment: Environment, modules: Sequence[str], monitor: Monitor) -> FailedImport | None:
    answer = _run(environment, modules, monitor)
    module = next((name for name in modules if name not in _imported(answer)), None)
    if module is None:
        return None
    if answer.code == 0 and answer.output:
        problem = say("import.raised", module=module, error=answer.output.splitlines()[-1][:300])
    else:
        problem = say("import.ended", module=module, ending=answer.ending)
    return FailedImport(problem, answer.output[-_OUTPUT_KEPT:])


def _imported(answer: target.Answer) -> set[str]:
    return {record["imported"] for record in answer.records}


def _run(environment: Environment, modules: Sequence[str], monitor: Monitor) -> target.Answer:
    activation = layout.activated(environment.path, process.user_environment())
    return target.run_script(
        environment.executable,
        "try_imports.py",
        request={"modules": list(modules)},
        variables=activation | toolkit_table().offline_variables,
        timeout=_TIME_LIMIT + _SECONDS_FOR_EACH_MORE * (len(modules) - 1),
        monitor=monitor,
    )
