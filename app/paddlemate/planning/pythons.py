"""Which Python a new environment gets."""

from collections.abc import Sequence

from paddlemate.model.environment import Environment
from paddlemate.model.versions import dotted, major_minor

# The newest for which the toolkits and their dependencies all have wheels.
_BEST_SERVED = (3, 12)


def by_preference(supported: Sequence[str], wanted: str | None) -> list[str]:
    newest_first = sorted(supported, key=dotted, reverse=True)
    return sorted(newest_first, key=lambda python: (python != wanted, dotted(python) > _BEST_SERVED))


def base_candidates(environments: Sequence[Environment], pythons: Sequence[str]) -> list[Environment]:
    """Interpreters to build a venv on, best first. Not a named conda environment: users delete those."""
    bases = [
        environment
        for environment in environments
        if major_minor(environment.python or "") in pythons
        and not environment.is_virtual
        and environment.kind != "store"  # It ignores PATH, through which Paddle finds CUDA.
        and (environment.kind != "conda" or environment.name == "base")
    ]
    return sorted(
        bases,
        key=lambda environment: (
            pythons.index(major_minor(environment.python or "")),
            environment.kind == "conda",
        ),
    )
