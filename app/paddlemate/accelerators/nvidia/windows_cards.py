"""NVIDIA's cards as Windows lists them, which needs no driver."""

import re
from collections.abc import Iterator

from paddlemate.accelerators.nvidia.pci import card_of
from paddlemate.model.machine import Card
from paddlemate.system.windows import machine


def nvidia_cards() -> Iterator[Card]:
    for ids in machine.pci_hardware_ids():
        # A card's audio and USB functions share its vendor, but not its class.
        matches = (re.match(r"PCI\\VEN_10DE&DEV_([0-9A-F]{4})&CC_030[02]", id.upper()) for id in ids)
        if match := next(filter(None, matches), None):
            yield card_of(int(match[1], 16))
