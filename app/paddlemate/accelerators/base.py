"""What PaddleMate asks of each maker's accelerators."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from msgspec import Struct

from paddlemate.model.build import Build
from paddlemate.model.machine import Machine
from paddlemate.model.text import Message


class Kind(IntEnum):
    """In the order in which they are judged."""

    CARD = 0
    DRIVER = 1
    PYTHON = 2
    GLIBC = 3
    AVX = 4


class Obstacle(Struct, frozen=True):
    kind: Kind
    message: Message


class Accelerator:
    """As it stands, one whose builds are recognised, tested and kept, but never chosen or installed.

    Nothing is known against such a build, and nothing is claimed for it. The CPU is treated the same.
    """

    def obstacles(self, build: Build, machine: Machine) -> Iterable[Obstacle]:
        return ()

    def why_it_fits(self, build: Build, machine: Machine) -> Iterable[Message]:
        return ()

    def cautions(self, build: Build) -> Iterable[Message]:
        return ()

    def can_be_completed(self, build: Build) -> bool:
        """Whether the libraries that it needs come with it, or can be fetched."""
        return True

    def preferred(self, equals: Sequence[Build], machine: Machine) -> Build:
        """Among variants of one release that all run."""
        return equals[0]

    def opened_by_name(self, build: Build) -> Iterable[str]:
        """Libraries that the build loads only at first use, so that its import says nothing of them."""
        return ()
