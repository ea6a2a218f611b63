"""Advice for a card that has no driver."""

import pytest
from msgspec.structs import replace

from paddlemate.doctor.judging import judge
from paddlemate.machine.host import read_host
from paddlemate.model.events import Monitor
from paddlemate.model.machine import Card, Driver, DriverState
from paddlemate.model.snapshot import Snapshot


@pytest.mark.parametrize(
    ("facts", "capability", "command"),
    [
        (
            {"distribution": ("linuxmint", "ubuntu", "debian")},
            "8.6",
            "sudo ubuntu-drivers install && sudo reboot",
        ),
        ({"distribution": ("ubuntu",)}, "3.5", ""),  # The current driver would drop this card.
        ({"distribution": ("ubuntu",), "wsl": True}, "8.6", ""),
    ],
)
def test_a_missing_driver_gets_this_distributions_command(facts, capability, command):
    driver = Driver(DriverState.ABSENT, cards=(Card(name="card", compute_capability=capability),))
    host = replace(read_host(Monitor()), driver=driver, **{"container": None, "wsl": False, **facts})

    assert [(finding.id, finding.command) for finding in judge(Snapshot(host))] == [
        ("driver-missing", command)
    ]
