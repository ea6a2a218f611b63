"""What keeps one build from running on one machine."""

from collections.abc import Iterator, Sequence

from paddlemate.accelerators.base import Kind, Obstacle
from paddlemate.accelerators.makers import accelerator_of
from paddlemate.model.build import Build
from paddlemate.model.machine import Machine
from paddlemate.model.text import say
from paddlemate.model.versions import dotted, span


def obstacles(build: Build, machine: Machine, pythons: Sequence[str]) -> Iterator[Obstacle]:
    yield from accelerator_of(build).obstacles(build, machine)
    if not set(pythons) & set(build.pythons):
        yield Obstacle(Kind.PYTHON, say("obstacle.python", pythons=span(build.pythons)))
    if build.glibc and machine.glibc and dotted(machine.glibc) < dotted(build.glibc):
        yield Obstacle(Kind.GLIBC, say("obstacle.glibc", needed=build.glibc, found=machine.glibc))
    if build.avx == "required" and machine.avx is False:
        yield Obstacle(Kind.AVX, say("obstacle.avx"))
