"""Whether the environment's Python starts, is whole, and holds a framework."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct

from paddlemate.knowledge.system_packages import install_commands
from paddlemate.model.environment import ESSENTIAL_MODULES, Environment
from paddlemate.model.findings import Finding, Severity, Stops, Symptom
from paddlemate.model.remedy import Remedy, RestoreFromConda, SetAside
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, first_few, say


class Startup(Struct, frozen=True, kw_only=True):
    """Why a Python does not start, or not as it was made."""

    variables: dict[str, str] = {}  # It starts without these.
    fatal_files: tuple[str, ...] = ()
    failing_files: tuple[str, ...] = ()  # They raise, but Python goes on.
    lost_base: str | None = None
    other_base: Environment | None = None  # a sound Python of the same version


class StartupFacts(Struct, frozen=True):
    startup: Startup = Startup()


class Rebase(Remedy, frozen=True):
    """Points a venv at another Python of the same version."""

    needs_python: ClassVar[bool] = False

    python: str
    version: str


def python_starts(snapshot: Snapshot) -> Iterator[Finding]:
    facts, startup = snapshot.facts, snapshot.inspection.of(StartupFacts).startup
    if facts is None:
        return
    if facts.environment.too_old_to_run:
        evidence = say("evidence.python-too-old", python=facts.python or "")
        yield Finding("python-too-old", Severity.INFO, (evidence,))
    elif facts.start_problem or startup.lost_base is not None:
        yield _broken(snapshot, facts.start_problem, facts.start_output)
    if startup.failing_files:
        yield Finding(
            "start-up-file-fails",
            Severity.WARNING,
            tuple(say("evidence.failing-file", path=path) for path in startup.failing_files),
            details=facts.start_output,
            remedy=_set_aside(snapshot, startup.failing_files),
            optional=snapshot.computes,
        )


def standard_modules(snapshot: Snapshot) -> Iterator[Finding]:
    facts = snapshot.facts
    if not (facts and facts.interpreter and facts.interpreter.missing_modules):
        return
    missing = facts.interpreter.missing_modules
    runs = snapshot.verification.runs if snapshot.verification else ()
    fatal = any(run.missing_module in missing for run in runs)
    remedy = _other_python(snapshot)
    commands = install_commands(missing, snapshot.host.distribution)
    yield Finding(
        "python-stdlib-incomplete",
        Severity.ERROR if fatal else Severity.WARNING,
        (say("evidence.stdlib", python=facts.interpreter.base_executable, modules=missing),),
        command="" if facts.environment.kind == "conda" or snapshot.host.windows else "\n".join(commands),
        stops=Stops.RUN,
        remedy=remedy,
        optional=not fatal and ESSENTIAL_MODULES.isdisjoint(missing),
    )


def framework_is_installed(snapshot: Snapshot) -> Iterator[Finding]:
    facts = snapshot.facts
    if facts and not facts.frameworks and (snapshot.verification or not facts.environment.frameworks):
        # An environment without a framework is healthy, unless one was to be verified.
        severity = Severity.ERROR if snapshot.verification else Severity.INFO
        evidence = say("evidence.no-framework", path=facts.environment.path)
        yield Finding("framework-not-installed", severity, (evidence,), shows=Symptom.NO_FRAMEWORK)


def _broken(snapshot: Snapshot, problem: Message | None, output: str) -> Finding:
    assert snapshot.facts
    startup, made_with = snapshot.inspection.of(StartupFacts).startup, snapshot.facts.made_with or ""
    evidence = [problem or say("evidence.base-upgraded", made=made_with, now=snapshot.facts.python or "")]
    evidence += (
        say("evidence.variable", name=name, value=value) for name, value in startup.variables.items()
    )
    evidence += (say("evidence.fatal-file", path=path) for path in startup.fatal_files)
    advice, remedy = None, _other_python(snapshot)
    if startup.variables:
        advice = say("next.unset-windows" if snapshot.host.windows else "next.unset", names=startup.variables)
    elif startup.fatal_files:
        advice, remedy = say("next.move-file"), _set_aside(snapshot, startup.fatal_files)
    elif startup.lost_base is not None:
        evidence.append(say("evidence.lost-base", path=startup.lost_base))
        advice = None if remedy else say("next.install-python", python=made_with)
    if isinstance(remedy, RestoreFromConda):
        evidence.append(say("evidence.python-files", files=first_few(remedy.files, 3)))
    return Finding(
        "interpreter-broken",
        Severity.ERROR,
        tuple(evidence),
        advice,
        command=snapshot.shell.unset(startup.variables) if startup.variables else "",
        details=output,
        topic=" ".join([*startup.variables, *startup.fatal_files]),
        shows=Symptom.PYTHON_DOES_NOT_START,
        causes=(Symptom.NO_FRAMEWORK,),
        remedy=remedy,
    )


def _other_python(snapshot: Snapshot) -> Remedy | None:
    if base := snapshot.inspection.of(StartupFacts).startup.other_base:
        return Rebase(base.executable, base.python or "")
    own = (damage for damage in snapshot.inspection.damage if damage.name == "python")
    return next((RestoreFromConda(d.conda_record, d.files) for d in own if d.conda_record), None)


def _set_aside(snapshot: Snapshot, paths: Iterable[str]) -> SetAside | None:
    """One in the user site serves other Pythons too."""
    inside = tuple(filter(snapshot.holds, paths))
    return SetAside(inside) if inside else None
