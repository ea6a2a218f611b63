"""The commands that change nothing."""

from argparse import Namespace

import msgspec

from paddlemate.cli import reports, shapes
from paddlemate.cli.console import Console
from paddlemate.i18n import summaries
from paddlemate.model.errors import Failure
from paddlemate.model.snapshot import Diagnosis
from paddlemate.model.text import paragraphs, say
from paddlemate.model.verification import Options
from paddlemate.workflows import diagnose, survey


def envs(options: Namespace, console: Console) -> int:
    found = survey.environments()
    console.fields["environments"] = [shapes.environment(environment) for environment in found]
    if not found:
        console.line(say("cli.no-environments"))
        return 0
    t = console.t
    header = ["", t("column.kind"), "Python", t("column.frameworks"), t("column.path")]
    rows = [
        ["*" * e.active, e.kind, summaries.python_of(e), summaries.installed_frameworks(e), e.path]
        for e in found
    ]
    console.table([header, *rows])
    return 0


def doctor(options: Namespace, console: Console) -> int:
    if options.bundle is not None:
        return _replay(options.bundle, console)
    return _show(diagnose.diagnose(options.env, console.monitor, Options(quick=options.quick)), console)


def _replay(path: str, console: Console) -> int:
    from paddlemate.workflows.bundle import open_bundle

    bundle = open_bundle(path)
    console.fields["bundle"] = {
        "created": bundle.created,
        "version": bundle.version,
        "paths": msgspec.to_builtins(bundle.paths),
        "logs": {log.name: shapes.findings(log.findings, console.t) for log in bundle.logs},
    }
    console.line(say("report.made", date=bundle.created, version=bundle.version))
    console.line()
    code = _show(bundle.diagnosis, console)
    for log in bundle.logs:
        console.heading(say("report.in-log" if log.findings else "report.nothing-in-log", name=log.name))
        console.findings(log.findings)
    return code


def _show(found: Diagnosis, console: Console) -> int:
    snapshot = found.snapshot
    console.fields["machine"] = msgspec.to_builtins(snapshot.machine)
    console.fields["host"] = msgspec.to_builtins(snapshot.host)
    console.fields["environment"] = snapshot.facts and shapes.environment(snapshot.facts.environment)
    console.fields["accelerator"] = next(
        filter(None, (each.accelerator for each in snapshot.frameworks)), None
    )
    console.fields["runtime_dlls"] = msgspec.to_builtins(snapshot.inspection.windows.runtime)
    console.line(say("cli.machine"), bold=True)
    console.rows(summaries.host_rows(snapshot.host))
    if snapshot.facts:
        console.heading(say("cli.environment"))
        console.rows(summaries.environment_rows(snapshot.facts, snapshot.inspection.windows.runtime))
    code = reports.diagnosis(found, console)
    if not found.findings:
        console.line()
        console.line(
            say("cli.no-findings" if snapshot.verification else "cli.no-findings-unrun"), status="ok"
        )
    return code


def recommend(options: Namespace, console: Console) -> int:
    from paddlemate.workflows.recommend import recommend

    machine, choice = recommend(
        options.spec or "paddle",
        console.monitor,
        extras=options.extras,
        machine_file=options.machine,
        env=options.env,
        device=options.device,
    )
    console.fields["machine"] = msgspec.to_builtins(machine)
    reports.choice(choice, console)
    if choice.build is None:
        raise Failure("no-matching-wheel", paragraphs(choice.reasons))
    return 0


def verify(options: Namespace, console: Console) -> int:
    wanted = Options(
        only=options.framework,
        device=options.device,
        gpu=options.gpu,
        nccl=options.nccl,
        try_models=options.try_models,
    )
    found = diagnose.verify(options.env, console.monitor, wanted, accept_changes=options.accept_changes)
    code = reports.diagnosis(found, console)
    return code if all(verification.ok for verification in found.verifications) else 1
