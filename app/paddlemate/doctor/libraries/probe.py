"""Follows the loader's search for each compiled module, without loading any."""

from msgspec.structs import replace

from paddlemate.doctor.look import Look
from paddlemate.model.inspection import Inspection


def probe(look: Look, inspection: Inspection) -> Inspection:
    if not look.can_read_binaries:
        return inspection
    readable = look.owners if look.options.quick else dict.fromkeys([*look.owners, *look.in_use])
    return replace(inspection, binaries=tuple(filter(None, map(look.reader.read, readable))))
