"""The variables that steer Paddle's use of GPU memory."""

from paddlemate.doctor.gpu_memory.check import AllocatorFlags
from paddlemate.doctor.look import Look
from paddlemate.knowledge.allocator import allocator_flags
from paddlemate.model.inspection import Inspection
from paddlemate.system import WINDOWS, process


def probe(look: Look, inspection: Inspection) -> Inspection:
    given = process.user_environment()
    spellings = {name: name.upper() if WINDOWS else name for name in allocator_flags()}
    return inspection.adding(
        AllocatorFlags({name: given[key] for name, key in spellings.items() if key in given})
    )
