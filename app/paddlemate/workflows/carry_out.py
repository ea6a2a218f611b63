"""Stages planned package changes and swaps them in."""

from collections.abc import Sequence

from paddlemate.changes.ownership import files_to_remove
from paddlemate.changes.transaction import Transaction
from paddlemate.model.environment import Distribution
from paddlemate.model.events import Monitor
from paddlemate.model.plan import PackageChanges
from paddlemate.model.text import say
from paddlemate.packages.cuda_libraries import stage_cuda_libraries
from paddlemate.packages.preload import list_in_record, stage_preload
from paddlemate.packages.stage import stage_wheels
from paddlemate.system import files


def change_packages(
    work: Transaction,
    changes: PackageChanges,
    python: str,
    installed: Sequence[Distribution],
    monitor: Monitor,
) -> None:
    obsolete = files_to_remove(changes.remove, installed, work.prefix)
    obsolete.update(path for folder in changes.remove_folders for path in files.files_below(folder))
    monitor.begin(say("activity.unpack"))
    stage_wheels(changes.add, python, work.staging, work.scratch / "uv", monitor)
    if changes.cuda_libraries:
        stage_cuda_libraries(changes.cuda_libraries, work.prefix, work.staging, work.scratch, monitor)
    for preload in changes.preloads:
        made = stage_preload(preload, work.prefix, work.staging)
        list_in_record(made, made[0].parent, preload.package)
    monitor.begin(say("activity.swap"))
    work.swap(obsolete)
