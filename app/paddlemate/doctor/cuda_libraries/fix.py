"""Makes the CUDA libraries loadable from inside the environment."""

from paddlemate.doctor.advice import own_build
from paddlemate.doctor.cuda_libraries.check import LinkCuda
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.spec import EnvironmentSpec


def link_cuda(remedy: LinkCuda, snapshot: Snapshot) -> EnvironmentSpec:
    return EnvironmentSpec(libraries_for=own_build(snapshot))
