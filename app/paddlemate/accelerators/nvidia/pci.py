"""NVIDIA cards as the kernel lists them, driver or no driver."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from paddlemate.knowledge import nvidia
from paddlemate.model.machine import Card
from paddlemate.system import files

_NVIDIA = "0x10de"
# A card's audio and USB functions share its vendor and its range of ids.
_DISPLAY_CLASSES = ("0x0300", "0x0302")


def nvidia_cards(root: Path) -> Iterator[Card]:
    for device in files.children(root / "sys/bus/pci/devices"):
        if files.read_text(device / "vendor").strip() != _NVIDIA:
            continue
        if not files.read_text(device / "class").startswith(_DISPLAY_CLASSES):
            continue
        bound = device / "driver"
        yield replace(
            card_of(int(files.read_text(device / "device").strip() or "0", 16)),
            bus_id=device.name,
            kernel_driver=os.path.basename(os.readlink(bound)) if bound.is_symlink() else None,
        )


def card_of(device_id: int) -> Card:
    chip, capability = nvidia.chip_of_pci_id(device_id) or ("GPU", None)
    return Card(name=f"NVIDIA {chip} [10de:{device_id:04x}]", compute_capability=capability)
