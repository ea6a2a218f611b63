"""Which copies of pywin32's DLLs win, however Python is started."""

from msgspec.structs import replace

from paddlemate.doctor.look import Look
from paddlemate.environments.kernels import find_kernels
from paddlemate.environments.windows.pywin32 import examine_pywin32
from paddlemate.model.inspection import Inspection


def probe(look: Look, inspection: Inspection) -> Inspection:
    pywin32 = examine_pywin32(look.dlls, tuple(find_kernels(look.facts.environment)), look.monitor)
    return replace(inspection, windows=replace(inspection.windows, pywin32=pywin32))
