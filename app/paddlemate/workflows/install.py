"""Plans an install, carries it out, and proves it."""

from pathlib import Path

from msgspec.structs import replace

from paddlemate.changes.conda_listing import plan_listing
from paddlemate.changes.lock import environment_lock
from paddlemate.changes.transaction import Transaction, transaction
from paddlemate.model.events import Monitor
from paddlemate.model.install import InstallPlan, Proposal
from paddlemate.model.plan import Artifact, FileChanges, Step
from paddlemate.model.snapshot import Diagnosis
from paddlemate.model.text import say
from paddlemate.model.verification import Options
from paddlemate.packages import conda
from paddlemate.packages.cache import bytes_over_network
from paddlemate.packages.download import changes_with_sizes, download
from paddlemate.packages.resolve import Resolver
from paddlemate.packages.stage import create_venv
from paddlemate.planning.choice import with_spare
from paddlemate.planning.steps import fetch_summaries, package_steps
from paddlemate.probes.writability import require_vacant
from paddlemate.system import layout
from paddlemate.system.http import Client
from paddlemate.workflows import diagnose, kits, libraries, models
from paddlemate.workflows.carry_out import change_packages, require_unchanged, stage_files
from paddlemate.workflows.disk import disk_needs, require_room
from paddlemate.workflows.edited_files import edited_file_steps
from paddlemate.workflows.package_changes import PackagePlanner
from paddlemate.workflows.propose import installed_build, installed_builds, other_request
from paddlemate.workflows.sources import source_steps, sources_for


def plan(proposal: Proposal, monitor: Monitor) -> InstallPlan:
    """Writes to nothing but our cache."""
    request, target, build = proposal.request, proposal.target, proposal.build
    prefix = Path(target.prefix)
    already_there = installed_build(target.facts, build.framework, proposal.machine) == build
    if request.new and target.facts and not already_there:
        raise other_request(target.prefix)

    monitor.begin(say("activity.resolve"))
    sources = (
        sources_for(prefix, request.index_url, request.vendor_url, may_fall_back=request.may_fall_back)
        if request.kit is None
        else kits.sources_of(request.kit)
    )
    client = Client.of(sources)
    conda_packages = (
        () if target.facts or target.base else conda.python(target.python, proposal.host.os, monitor, sources)
    )
    known = target.facts or target.base
    planner = PackagePlanner(
        prefix=prefix,
        python=target.python,
        facts=target.facts,
        installed=target.facts.own_distributions
        if target.facts
        else tuple(conda.python_packages(conda_packages)),
        resolver=Resolver(
            known.interpreter.version if known and known.interpreter else target.python, sources, monitor
        ),
        client=client,
        several_cards=len(proposal.machine.gpus) > 1,
        installed_builds=installed_builds(target.facts, proposal.machine),
    )
    # Users expect pip in a new environment.
    requirements = [*proposal.requirements, *(["pip"] if target.base else [])]
    taken, changes = planner.to_hold_or_spare(build, requirements, already_there=already_there)
    proposal = replace(proposal, build=taken, choice=with_spare(proposal.choice, taken))
    if request.new and target.facts and not changes.empty:
        raise other_request(target.prefix)

    own_files, runtime_steps = FileChanges(), []
    if lacking := libraries.lacking_runtime(target, monitor):
        preload, fetched = libraries.loading_first(lacking, prefix, planner.site, monitor, sources)
        changes, own_files = (
            replace(changes, preloads=(*changes.preloads, preload)),
            FileChanges(from_conda=fetched),
        )
        runtime_steps = list(map(Step, [say("step.supply-runtime"), *fetch_summaries(fetched)]))

    for_models = models.plan_models(proposal, planner.site, client, monitor)
    own_files = replace(own_files, texts=for_models.files.texts, copies=for_models.files.copies)
    changes = changes_with_sizes(changes, client, monitor)
    artifacts = conda_packages + changes.artifacts + own_files.artifacts
    disk = disk_needs(artifacts, prefix)
    require_room(disk)
    return InstallPlan(
        proposal=proposal,
        sources=sources,
        conda_packages=conda_packages,
        changes=changes,
        files=own_files,
        steps=(
            *(source_steps(sources) if artifacts else ()),
            *_creation_steps(proposal, conda_packages),
            *runtime_steps,
            *package_steps(changes, taken.package),
            *edited_file_steps(changes.remove, target.facts, monitor),
            *for_models.steps,
        ),
        download_size=sum(map(bytes_over_network, artifacts)),
        disk=disk,
    )


def apply(plan: InstallPlan, monitor: Monitor) -> None:
    """If it raises anything but Interrupted, the environment is as it was."""
    if not plan.steps:
        return
    target = plan.proposal.target
    prefix = Path(target.prefix)
    with environment_lock(prefix):
        monitor.begin(say("activity.download"))
        client = Client.of(plan.sources)
        download(plan.conda_packages + plan.changes.artifacts + plan.files.artifacts, client, monitor)
        _require_as_planned(plan, monitor)
        summary = say("change.install", build=plan.proposal.build.label)
        steps = [step.summary for step in plan.steps]
        with transaction(prefix, "install", summary, steps, create=target.facts is None) as work:
            if target.facts:
                python, installed = target.facts.environment.executable, target.facts.own_distributions
            else:
                _create_environment(work, plan, monitor)
                python, installed = str(layout.interpreter(prefix)), ()
            stage_files(work, plan.files, monitor)
            change_packages(
                work,
                plan.changes,
                python,
                installed,
                monitor,
                resolver=Resolver(target.python, plan.sources, monitor),
            )


def prove(plan: InstallPlan, monitor: Monitor, *, nccl: bool = False, try_models: bool = False) -> Diagnosis:
    proposal = plan.proposal
    facts = proposal.target.facts
    reference = facts.environment.executable if facts else proposal.target.prefix
    build, request = proposal.build, proposal.request
    is_for_elsewhere = bool(request.machine_file and build.cuda and proposal.machine.gpus)
    device = build.device if proposal.machine.gpus else "cpu"
    options = Options(
        first=build.framework,
        device="cpu" if request.device == "cpu" else None if build.unmanaged else device,
        for_another_machine=is_for_elsewhere,
        try_models=try_models or request.try_models,
        nccl=nccl,
        just_unpacked=frozenset(wheel.name for wheel in plan.changes.add),
    )
    return diagnose.verify(reference, monitor, options)


def _creation_steps(proposal: Proposal, conda_packages: tuple[Artifact, ...]) -> list[Step]:
    target = proposal.target
    if target.facts:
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


def _require_as_planned(plan: InstallPlan, monitor: Monitor) -> None:
    target = plan.proposal.target
    if target.facts is None:
        require_vacant(Path(target.prefix))
    else:
        require_unchanged(target.facts, monitor)


def _create_environment(work: Transaction, plan: InstallPlan, monitor: Monitor) -> None:
    monitor.begin(say("activity.create"))
    if base := plan.proposal.target.base:
        create_venv(work.prefix, base.environment.executable, work.scratch / "uv", monitor)
    else:
        conda.link(plan.conda_packages, work.prefix, work.scratch / "conda", monitor)
        work.list_with_conda()
