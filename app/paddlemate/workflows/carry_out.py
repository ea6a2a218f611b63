"""Stages planned package changes and swaps them in."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from paddlemate.changes.ownership import files_to_remove
from paddlemate.changes.transaction import Transaction
from paddlemate.model.environment import Distribution, EnvironmentFacts
from paddlemate.model.errors import Failure
from paddlemate.model.events import Monitor
from paddlemate.model.plan import FileChanges, PackageChanges
from paddlemate.model.text import say
from paddlemate.packages import conda
from paddlemate.packages.building import as_wheels
from paddlemate.packages.cuda_libraries import stage_cuda_libraries
from paddlemate.packages.preload import list_in_record, stage_preload
from paddlemate.packages.resolve import Resolver
from paddlemate.packages.stage import mark_requested, stage_wheels
from paddlemate.probes.environment import inspect_environment
from paddlemate.system import files
from paddlemate.workflows import history


def change_packages(
    work: Transaction,
    changes: PackageChanges,
    python: str,
    installed: Sequence[Distribution],
    monitor: Monitor,
    set_aside: Sequence[str] = (),
    resolver: Resolver | None = None,
) -> None:
    obsolete = files_to_remove(changes.remove, installed, work.prefix, changes.keep_additions) | {*set_aside}
    folders = [*changes.remove_folders, *(p for p in set_aside if os.path.isdir(p) and not files.is_link(p))]
    obsolete.difference_update(folders)
    obsolete.update(path for folder in folders for path in files.files_below(folder))
    wheels = as_wheels(changes.add, python, resolver) if resolver else changes.add
    monitor.begin(say("activity.unpack"))
    stage_wheels(wheels, python, work.staging, work.scratch / "uv", monitor)
    mark_requested(work.staging, changes.requested)
    if changes.cuda_libraries:
        stage_cuda_libraries(changes.cuda_libraries, work.prefix, work.staging, work.scratch, monitor)
    for preload in changes.preloads:
        made = stage_preload(preload, work.prefix, work.staging)
        list_in_record(made, made[0].parent, preload.package)
    monitor.begin(say("activity.swap"))
    work.swap(obsolete)


def stage_files(work: Transaction, changes: FileChanges, monitor: Monitor) -> None:
    def staged(path: str) -> Path:
        if not Path(os.path.normpath(path)).is_relative_to(work.prefix):
            raise Failure("unsafe-path", say("error.outside-environment", path=path))
        target = work.staging / os.path.relpath(path, work.prefix)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    for path, text in changes.texts.items():
        staged(path).write_bytes(os.fsencode(text))
    for path, target in changes.links.items():
        staged(path).symlink_to(target)
    for path, original in changes.copies.items():
        shutil.copy2(original, staged(path))
    for entry in changes.from_conda:
        monitor.begin(say("activity.unpack-one", package=entry.artifact.name))
        conda.extract(entry.artifact, work.scratch / entry.artifact.name, monitor)
        for path, member in entry.members.items():
            source = work.scratch / entry.artifact.name / member
            # The link from a library's soname to its file may be in another package.
            if not source.exists():
                source = min(source.parent.glob(f"{source.name}.*"), default=source)
            shutil.copy2(source, staged(path))


def require_unchanged(facts: EnvironmentFacts, monitor: Monitor) -> None:
    """Between plan and consent, pip or another PaddleMate may have been at work. Needs the lock."""
    history.require_settled(Path(facts.environment.path), locked=True)
    if inspect_environment(facts.environment, monitor).distributions != facts.distributions:
        raise Failure("environment-changed", say("error.changed-meanwhile", path=facts.environment.path))
