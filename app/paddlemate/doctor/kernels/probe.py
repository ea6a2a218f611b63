"""Jupyter's kernels."""

from paddlemate.doctor.kernels.check import Kernels
from paddlemate.doctor.look import Look
from paddlemate.model.inspection import Inspection
from paddlemate.probes.kernels import find_kernels


def probe(look: Look, inspection: Inspection) -> Inspection:
    return inspection.adding(Kernels(tuple(find_kernels(look.facts.environment))))
