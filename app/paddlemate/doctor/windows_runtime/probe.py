"""Which copy of each Visual C++ DLL this Python gets."""

from msgspec.structs import replace

from paddlemate.doctor.look import Look
from paddlemate.environments.windows.clashes import old_runtime_first
from paddlemate.environments.windows.runtime import lacking_at_start
from paddlemate.model.inspection import Inspection


def probe(look: Look, inspection: Inspection) -> Inspection:
    dlls = look.dlls
    windows = replace(
        inspection.windows,
        runtime=dlls.runtime,
        python_lacks=lacking_at_start(dlls.search, dlls.loader) if look.facts.start_problem else (),
        program=dlls.search.program,
        old_first=tuple(old_runtime_first(dlls, list(look.in_use), look.monitor)) if look.may_import else (),
    )
    return replace(inspection, windows=windows)
