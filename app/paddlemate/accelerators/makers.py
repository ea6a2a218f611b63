"""Each maker's accelerators. resources/accelerators.toml has those that are only recognised."""

from paddlemate.accelerators.base import Accelerator
from paddlemate.accelerators.nvidia.fit import Nvidia
from paddlemate.model.build import Build

_INSTALLED: dict[str | None, Accelerator] = {"nvidia": Nvidia()}


def accelerator_of(build: Build) -> Accelerator:
    return _INSTALLED.get(build.accelerator) or Accelerator()
