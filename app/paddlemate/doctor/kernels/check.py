"""Whether Jupyter reaches the environment that has the framework."""

import re
from collections.abc import Iterator

from msgspec import Struct

from paddlemate.model.findings import Finding, Severity
from paddlemate.model.inspection import Kernel
from paddlemate.model.remedy import Remedy
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, say

_PLAIN_NAMES = {"env", "venv", "base", "python", "python3"}


class Kernels(Struct, frozen=True):
    kernels: tuple[Kernel, ...] = ()


class PointKernel(Remedy, frozen=True):
    name: str
    spec: str | None  # None registers a new kernel


def kernels(snapshot: Snapshot) -> Iterator[Finding]:
    """Kernels of other environments are normal. One is wrong only if it was plainly meant for this one."""
    if not (snapshot.facts and snapshot.framework):
        return
    framework, everything = snapshot.framework.name, snapshot.inspection.of(Kernels).kernels
    own_name = re.sub(r"[^a-z0-9._-]+", "-", snapshot.facts.environment.name.lower()).strip(".-")
    lacking = [
        k for k in everything if not (k.is_here or (k.environment and framework in k.environment.frameworks))
    ]
    meant = [
        kernel
        for kernel in lacking
        if framework in f"{kernel.name} {kernel.display_name}".lower()
        or (kernel.name.lower() == own_name and own_name not in _PLAIN_NAMES)
        or snapshot.holds(kernel.spec)
    ]
    if not snapshot.facts.distribution("ipykernel"):
        meant += (kernel for kernel in everything if kernel.is_here)
    for kernel in meant:
        remedy = PointKernel(kernel.name, kernel.spec)
        yield Finding(
            "kernel-mismatch", Severity.WARNING, (_evidence(kernel),), topic=kernel.name, remedy=remedy
        )
    if lacking and not meant and len(lacking) == len(everything):
        name = own_name if framework in own_name else f"{framework}-{own_name}".strip("-")
        while name in {kernel.name.lower() for kernel in everything}:
            name += "-2"
        evidence = tuple(map(_evidence, lacking[:5]))
        yield Finding(
            "kernel-mismatch", Severity.INFO, evidence, remedy=PointKernel(name, None), optional=True
        )


def _evidence(kernel: Kernel) -> Message:
    state = "no-ipykernel" if kernel.is_here else "other" if kernel.environment else "gone"
    return say(f"evidence.kernel-{state}", name=kernel.display_name, python=kernel.python)
