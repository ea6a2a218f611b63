"""From the first facts of an environment to its findings: the close look, the real run, the checks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from paddlemate.changes import baselines, journal
from paddlemate.checks.drift import state_of, with_drift
from paddlemate.checks.interruption import with_interruption
from paddlemate.checks.judge import judge
from paddlemate.checks.several import combined, views_of
from paddlemate.model.events import Monitor
from paddlemate.model.findings import has_error
from paddlemate.model.inspection import Inspection
from paddlemate.model.snapshot import Diagnosis, Snapshot
from paddlemate.model.verification import Options, Verification
from paddlemate.planning.remedies import completed
from paddlemate.probes.inspection import inspect_closely
from paddlemate.probes.windows.search import needs_activation
from paddlemate.system import layout, process, tasks
from paddlemate.verify.toolkits import run_toolkits
from paddlemate.verify.verifier import Verifier
from paddlemate.workflows import interruptions, survey, use


def examined(snapshot: Snapshot, monitor: Monitor, options: Options) -> list[Snapshot]:
    """A view for each framework, with its files read and, unless quick, its real run."""
    views = views_of(snapshot, options.only)
    views.sort(key=lambda view: all(framework.name != options.first for framework in view.frameworks))
    for_the_rest = replace(options, device=None, for_another_machine=False) if options.first else options
    return [_examined(view, monitor, options if view is views[0] else for_the_rest) for view in views]


def _examined(view: Snapshot, monitor: Monitor, options: Options) -> Snapshot:
    inspecting = tasks.start(partial(_inspect, view, monitor, options))
    if verifier := None if options.quick else verifier_of(view, monitor):
        view = replace(
            view,
            verification=_with_toolkits(view, verifier, _run(view, verifier, options), options),
            for_another_machine=options.for_another_machine,
        )
    return replace(view, inspection=tasks.result(inspecting, monitor))


def _run(view: Snapshot, verifier: Verifier, options: Options) -> Verification:
    usual = view.device_for(verifier.framework)
    if options.for_another_machine:
        return verifier.without_its_gpu()
    if options.device == "cpu" or (options.device is None and options.gpu is None and usual == "cpu"):
        return verifier.on_cpu()
    if usual == "own":
        return verifier.on_own_device(required=options.device == "gpu")
    return verifier.on_gpu(options.gpu, options.nccl)


def _with_toolkits(view: Snapshot, verifier: Verifier, found: Verification, options: Options) -> Verification:
    if not (view.facts and found.passed("numbers")):
        return found
    runs = run_toolkits(
        view.facts,
        verifier.variables_of(found),
        verifier.monitor,
        found.device,
        try_models=options.try_models,
    )
    return replace(found, toolkits=tuple(runs))


def _inspect(snapshot: Snapshot, monitor: Monitor, options: Options) -> Inspection:
    if snapshot.facts is None:
        return Inspection()
    return inspect_closely(snapshot.facts, snapshot.host, survey.environments, monitor, options)


def judged(views: Sequence[Snapshot]) -> Diagnosis:
    prefix = views[0].prefix
    changes = journal.changes(Path(prefix))[0] if prefix else []
    unhelpful = {fingerprint for change in changes for fingerprint in change.unhelpful}
    found = combined(
        [Diagnosis(view, completed(judge(view, closely=True), view, unhelpful)) for view in views]
    )
    undone = {change.id for change in changes if not change.in_effect}
    snapshot = replace(found.snapshot, baseline=baselines.load(prefix, undone) if prefix else None)
    findings = [
        completed([finding], snapshot, unhelpful)[0]
        if finding.id in ("drift", "toolkit-missing")
        else finding
        for finding in with_drift(snapshot, found.findings)
    ]
    for change in interruptions.among(changes):
        findings = with_interruption(findings, change, use.undo_command(change.prefix))
    return replace(found, snapshot=snapshot, findings=tuple(findings))


def verifier_of(snapshot: Snapshot, monitor: Monitor) -> Verifier | None:
    facts = snapshot.facts
    if not (facts and facts.interpreter and facts.frameworks):
        return None
    activation = layout.activated(facts.environment.path, process.user_environment())
    twice = bool(activation) and not needs_activation(facts.environment)
    return Verifier(
        facts.environment.executable, facts.frameworks[0], snapshot.host, monitor, activation, twice
    )


def remembered(diagnosis: Diagnosis) -> Diagnosis:
    snapshot = diagnosis.snapshot
    if not (snapshot.verification and all(each.ok for each in diagnosis.verifications)) or has_error(
        diagnosis.findings
    ):
        return diagnosis
    earlier, is_gpu_build = snapshot.baseline, snapshot.frameworks[0].device == "gpu"
    # A pass on the CPU says nothing of the driver that last worked.
    if earlier and earlier.device == "gpu" and is_gpu_build and not snapshot.verified_on_gpu:
        return diagnosis
    in_effect = (change.id for change in journal.changes(Path(snapshot.prefix))[0] if change.in_effect)
    baseline = baselines.following(
        earlier, replace(state_of(snapshot, journal.now()), change=next(in_effect, ""))
    )
    baselines.save(baseline)
    findings = tuple(finding for finding in diagnosis.findings if finding.id != "drift")
    return replace(diagnosis, snapshot=replace(snapshot, baseline=baseline), findings=findings)
