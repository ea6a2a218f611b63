"""The OpenMP runtimes that one process loads."""

from msgspec.structs import replace

from paddlemate.doctor.look import Look
from paddlemate.environments.windows.clashes import openmp_runtimes
from paddlemate.model.inspection import Inspection


def probe(look: Look, inspection: Inspection) -> Inspection:
    openmp = openmp_runtimes(look.dlls, list(look.in_use), look.monitor) if look.may_import else ()
    return replace(inspection, windows=replace(inspection.windows, openmp=openmp))
