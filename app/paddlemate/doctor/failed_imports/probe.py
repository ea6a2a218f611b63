"""Really imports the packages whose files or metadata give a reason to doubt them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from paddlemate.doctor.look import Look
from paddlemate.environments.binaries import compiled_modules_of
from paddlemate.environments.records import main_module
from paddlemate.knowledge.toolkits import installed_lines, toolkit_table
from paddlemate.model.environment import Distribution, Environment
from paddlemate.model.events import Monitor
from paddlemate.model.inspection import FailedImport, Inspection
from paddlemate.model.requirements import all_needs, is_broken
from paddlemate.model.text import say
from paddlemate.system import layout, process, target
from paddlemate.system.workers import side_by_side

_TIME_LIMIT = 120
_SECONDS_FOR_EACH_MORE = 10
_OUTPUT_KEPT = 8000

Modules = Mapping[str, Sequence[str]]  # by package


def probe(look: Look, inspection: Inspection) -> Inspection:
    if not look.may_import:
        return inspection
    unsound = [entry.distribution for entry in inspection.misbuilt]
    unsound += (entry.distribution for entry in inspection.damage if entry.distribution)
    suspects = {entry.distribution.name: entry.modules for entry in inspection.binaries}
    suspects |= _main_modules(look, unsound)
    alone = {name: modules for name, modules in suspects.items() if not look.is_framework(name)}
    tried = _try_imports(
        look.facts.environment, alone, _main_modules(look, _doubtful(look, inspection)), look.monitor
    )
    return replace(
        inspection,
        imported=frozenset(name for name, failure in tried.items() if failure is None),
        failed_imports={name: failure for name, failure in tried.items() if failure},
    )


def _doubtful(look: Look, inspection: Inspection) -> Iterator[Distribution]:
    """Those with a broken requirement or missing modules, and those compiled against some NumPy."""
    needs = all_needs(look.facts)
    names = {need.requirer for need in needs if is_broken(need, look.facts)}
    names |= {entry.name for entry in inspection.pruned if any(map(_is_no_test, entry.missing))}
    on_numpy = {need.requirer for need in needs if need.name == "numpy"}
    names |= {
        each.name
        for each in look.in_use
        if each.name in on_numpy and any(compiled_modules_of(each, look.records[each], look.python))
    }
    # The framework's check imports what it needs, and each toolkit has a check of its own.
    names -= inspection.needed | {toolkit.name for toolkit, _ in installed_lines(look.facts)}
    for each in look.in_use:
        if each.name in names | look.options.also_import and not (
            each.external or look.is_framework(each.name)
        ):
            yield each


def _is_no_test(path: str) -> bool:
    return path.endswith(".py") and "tests" not in Path(path).parts


def _main_modules(look: Look, packages: Iterable[Distribution]) -> dict[str, tuple[str, ...]]:
    modules = {each.name: main_module(each, list(look.records[each])) for each in packages}
    return {name: (module,) for name, module in modules.items() if module}


def _try_imports(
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
