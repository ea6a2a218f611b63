"""The best build that runs."""

from collections.abc import Sequence

from paddlemate.accelerators.makers import accelerator_of
from paddlemate.model.build import Build, BuildRequest
from paddlemate.model.machine import Machine
from paddlemate.planning.obstacles import obstacles
from paddlemate.planning.spec import admitted_builds


def candidates(sought: BuildRequest, machine: Machine) -> list[Build]:
    """Builds for this platform that the SPEC admits, in order of preference."""
    return [
        build
        for build in admitted_builds(sought)
        if (build.os, build.arch) == (machine.os, machine.arch)
        and (build.avx != "absent" or machine.avx is False)
        and (not build.spare or build == sought.only)
    ]


def best(builds: Sequence[Build], machine: Machine, pythons: Sequence[str]) -> Build | None:
    """A GPU build before a CPU one; then sound before defective or unconfirmed; then the newest."""
    running = [build for build in builds if not any(obstacles(build, machine, pythons))]
    if not running:
        return None
    first = min(running, key=standing)
    return accelerator_of(first).preferred(
        [build for build in running if _kind(build) == _kind(first)], machine
    )


def standing(build: Build) -> tuple[bool, bool, bool]:
    """Lower is better."""
    return build.device == "cpu", not build.confirmed, bool(build.defects)


def _kind(build: Build) -> tuple[object, ...]:
    return build.release, build.source.kind, standing(build)
