"""Jupyter's kernels."""

from paddlemate.doctor.kernels.check import Kernels
from paddlemate.doctor.look import Look
from paddlemate.environments.kernels import find_kernels
from paddlemate.model.inspection import Inspection


def probe(look: Look, inspection: Inspection) -> Inspection:
    return inspection.adding(Kernels(tuple(find_kernels(look.facts.environment))))
