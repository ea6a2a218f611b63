"""How much room a change needs."""

from collections.abc import Sequence
from pathlib import Path

from paddlemate.model.errors import Failure
from paddlemate.model.plan import Artifact, DiskNeed
from paddlemate.model.text import say, size_text
from paddlemate.packages.cache import bytes_to_fetch
from paddlemate.planning.steps import unpacked_size
from paddlemate.system import files, folders


def disk_needs(artifacts: Sequence[Artifact], prefix: Path) -> tuple[DiskNeed, ...]:
    """One entry for each volume. Replaced files stay as a backup, so they free nothing."""
    wanted = {
        prefix: sum(map(unpacked_size, artifacts)),
        folders.cache(): sum(map(bytes_to_fetch, artifacts)),
    }
    volumes: dict[int, DiskNeed] = {}
    for path, size in wanted.items():
        device = files.nearest_existing(path).stat().st_dev
        if known := volumes.get(device):
            volumes[device] = DiskNeed(known.path, known.needed + size, known.free)
        elif size:
            volumes[device] = DiskNeed(str(path), size, files.free_bytes(path))
    return tuple(volumes.values())


def require_room(needs: Sequence[DiskNeed]) -> None:
    for need in needs:
        if need.needed > need.free:
            message = say(
                "error.disk", path=need.path, needed=size_text(need.needed), free=size_text(need.free)
            )
            raise Failure("disk-full", message)
