"""What the framework needs, to any depth. The other probes go by it."""

from msgspec.structs import replace

from paddlemate.doctor.look import Look
from paddlemate.knowledge.builds import undeclared_requirements
from paddlemate.model.inspection import Inspection
from paddlemate.model.requirements import Need, needs_of


def probe(look: Look, inspection: Inspection) -> Inspection:
    needs: list[Need] = []
    for framework in look.facts.frameworks:
        if owner := next((each for each in look.owners if each.label == framework.label), None):
            needs += needs_of(owner, undeclared_requirements(framework), look.facts)
    needed = frozenset([*(owner.name for owner in look.owners), *(need.name for need in needs)])
    return replace(inspection, needs=tuple(needs), needed=needed)
