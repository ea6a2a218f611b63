import json
import os

import pytest

from paddlemate.accelerators.nvidia.driver import read_driver
from paddlemate.model.events import Monitor
from paddlemate.model.machine import DriverState
from support.cli import paddlemate
from support.fakes import card


@pytest.mark.parametrize("version", ["570.124.06", "410.48"])
def test_cards_and_driver_are_read_through_pynvml(plug_in, version):
    plug_in(
        version, card("Tesla P40", "6.1", 24576, free=576, pid=os.getpid()), card("Tesla T4", "7.5", 15360)
    )

    result = paddlemate("doctor", "--quick")

    assert result["machine"]["driver"] == version
    assert result["machine"]["gpus"] == [
        {"name": "Tesla P40", "compute_capability": "6.1", "memory_mib": 24576},
        {"name": "Tesla T4", "compute_capability": "7.5", "memory_mib": 15360},
    ]
    (holder,) = result["host"]["driver"]["cards"][0]["processes"]
    assert (holder["pid"], holder["memory_mib"]) == (os.getpid(), 24000)


@pytest.mark.parametrize(
    ("state", "finding"),
    [
        ("not-loaded", "driver-missing"),
        ("mismatch", "driver-library-mismatch"),
        ("crash", "driver-unresponsive"),
        pytest.param("hang", "driver-unresponsive", marks=pytest.mark.slow),
    ],
)
def test_a_sick_driver_is_named(plug_in, state, finding):
    plug_in(state, card())

    result = paddlemate("doctor", "--quick")

    assert finding in result.ids
    assert result["machine"]["driver"] is None


def test_a_card_without_a_driver_is_found_on_the_bus(plug_in, tmp_path):
    plug_in("not-loaded")
    devices = {
        "0000:00:02.0": ("0x8086", "0x030000", "0x3e92"),
        "0000:01:00.0": ("0x10de", "0x030000", "0x2504"),
        "0000:01:00.1": ("0x10de", "0x040300", "0x228e"),  # the card's audio
    }
    for address, values in devices.items():
        folder = tmp_path / "sys/bus/pci/devices" / address
        folder.mkdir(parents=True)
        for name, value in zip(("vendor", "class", "device"), values, strict=True):
            (folder / name).write_text(value + "\n")
        (folder / "driver").symlink_to("../../drivers/nouveau")

    driver = read_driver(Monitor(), tmp_path)

    assert driver.state is DriverState.NOT_LOADED
    assert [(c.bus_id, c.compute_capability, c.kernel_driver) for c in driver.cards] == [
        ("0000:01:00.0", "8.6", "nouveau")
    ]


def test_doctors_output_is_a_machine_file(tmp_path, plug_in):
    plug_in("470.57.02", card())
    doctor = paddlemate("doctor", "--quick")

    (tmp_path / "machine.json").write_text(json.dumps(doctor.data))
    result = paddlemate("recommend", "--machine", tmp_path / "machine.json")

    assert result["machine"] == doctor["machine"]
    assert result["build"]["cuda"] == "11.8"


@pytest.mark.parametrize("version", ["570.124.06", "410.48"])
def test_the_programs_of_a_windows_desktop_are_not_users_of_the_card(plug_in, version):
    plug_in(version, card(), card(pid=os.getpid()))

    cards = paddlemate("doctor", "--quick", FAKE_NVML_DESKTOP=20)["host"]["driver"]["cards"]

    assert [[holder["pid"] for holder in each["processes"]] for each in cards] == [[], [os.getpid()]]


def test_the_only_card_of_a_windows_desktop_is_tested(plug_in, gpu_env, monkeypatch):
    monkeypatch.setenv("FAKE_NVML_DESKTOP", "20")
    plug_in("570.124.06", card(free=10000, load=60))

    assert paddlemate("verify", "--env", gpu_env)["verification"]["outcome"] == "passed"
    assert "gpu-memory" not in paddlemate("doctor", "--quick", "--env", gpu_env).ids
    broken = paddlemate("verify", "--env", gpu_env, FAKE_FAULTS="out-of-memory 0")
    assert broken["verification"]["outcome"] == "failed"


def test_a_card_that_crashes_the_driver_hides_no_other(plug_in, gpu_env, monkeypatch):
    monkeypatch.setenv("FAKE_NVML_DELAY", "handle 1 -1")
    plug_in("570.124.06", card(), card(), card())

    result = paddlemate("verify", "--env", gpu_env)

    assert [run["outcome"] for run in result["verification"]["runs"]] == ["passed", "not-checked", "passed"]
    assert paddlemate("recommend")["build"]["cuda"] == "12.6"
    doctor = paddlemate("doctor", "--quick", "--env", gpu_env)
    assert (doctor.errors, "GPU 1" in doctor.evidence("driver-unresponsive")) == ([], True)


def test_a_crash_over_a_cards_load_keeps_its_model(plug_in):
    plug_in("570.124.06", card())

    result = paddlemate("doctor", "--quick", FAKE_NVML_DELAY="load 0 -1")

    assert (result["machine"]["driver"], result["machine"]["gpus"][0]["memory_mib"]) == ("570.124.06", 12288)


def test_a_driver_that_crashes_on_every_card_does_not_work(plug_in):
    plug_in("570.124.06", *[card()] * 8)

    result = paddlemate("doctor", "--quick", FAKE_NVML_DELAY="handle -1 -1")

    assert (result["host"]["driver"]["state"], result["machine"]["driver"]) == ("crashed", None)


@pytest.mark.parametrize("delay", ["handle -1 2", pytest.param("start -1 26", marks=pytest.mark.slow)])
def test_a_server_whose_cards_wake_slowly_gets_the_gpu_build(plug_in, delay):
    plug_in("570.124.06", *[card()] * 8)

    result = paddlemate("recommend", FAKE_NVML_DELAY=delay)

    assert (len(result["machine"]["gpus"]), result["build"]["cuda"]) == (8, "12.6")


@pytest.mark.parametrize(
    ("delay", "state", "unread"),
    [("start -1 600", DriverState.HUNG, []), ("handle 0 600", DriverState.WORKING, [True, False, False])],
)
def test_a_hang_costs_only_what_was_being_read(plug_in, monkeypatch, tmp_path, delay, state, unread):
    plug_in("570.124.06", card(), card(), card())
    monkeypatch.setenv("FAKE_NVML_DELAY", delay)
    monkeypatch.setattr("paddlemate.accelerators.nvidia.driver._STEP_SECONDS", 3)

    driver = read_driver(Monitor(), tmp_path)

    assert (driver.state, [each.is_unread for each in driver.cards]) == (state, unread)
