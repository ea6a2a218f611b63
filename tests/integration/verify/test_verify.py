import os

import pytest

from support.cli import paddlemate
from support.environments import fingerprint, venv
from support.fakes import card


def outcomes(result):
    return [run["outcome"] for run in result["verification"]["runs"]]


def test_real_paddle_passes_and_nothing_is_written(installed_paddle, tmp_path):
    before = fingerprint(installed_paddle)

    result = paddlemate("verify", "--env", installed_paddle, cwd=tmp_path)

    assert (result.code, result["verification"]["device"]) == (0, "cpu")
    assert result["verification"]["runs"][0]["stages"] == dict.fromkeys(
        ["imports", "run_check", "numbers"], "passed"
    )
    assert fingerprint(installed_paddle) == before
    assert not list(tmp_path.iterdir())


def test_asking_a_cpu_build_for_the_gpu_fails(installed_paddle):
    result = paddlemate("verify", "--env", installed_paddle, "--device", "gpu")

    assert (result.code, result["verification"]["ok"], result["verification"]["device"]) == (1, False, "cpu")
    assert "cpu-build-installed" in result.errors


def test_an_environment_without_paddle_fails(tmp_path):
    result = paddlemate("verify", "--env", venv(tmp_path / "env"))
    assert (result.code, result.errors) == (1, ["framework-not-installed"])


def test_a_gpu_build_with_no_gpu_fails(gpu_env):
    result = paddlemate("verify", "--env", gpu_env)
    assert (result.code, result["verification"]["device"], result.errors) == (1, "cpu", ["gpu-not-visible"])


def test_a_gpu_shows_its_gain(gpu_env, plug_in):
    plug_in("570.124.06", card())

    result = paddlemate("verify", "--env", gpu_env)

    assert (result.code, result["verification"]["device"]) == (0, "gpu")
    assert result["verification"]["runs"][0]["speedup"] > 0
    assert not result["verification"]["nccl_offered"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("zeros", "wrong numbers"),
        ("abort", "SIGABRT"),
        ("fall-back", "on the CPU"),
        ("out-of-memory", "Out of memory"),
    ],
)
def test_one_bad_card_fails_the_check(gpu_env, plug_in, fault, words):
    plug_in("570.124.06", card(), card())

    result = paddlemate("verify", "--env", gpu_env, FAKE_FAULTS=f"{fault} 1")

    assert (result.code, outcomes(result)) == (1, ["passed", "failed"])
    assert words in result["verification"]["runs"][1]["problem"]


def test_a_busy_card_is_not_checked_rather_than_failed(gpu_env, plug_in):
    taken = card(free=4000, pid=os.getpid())
    plug_in("570.124.06", card(free=200), card(), card(load=99, pid=os.getpid()), taken)

    result = paddlemate("verify", "--env", gpu_env, FAKE_FAULTS="out-of-memory 3")
    only_busy = paddlemate("verify", "--env", gpu_env, "--gpu", 0)

    assert (result.code, outcomes(result)) == (0, ["not-checked", "passed", "not-checked", "not-checked"])
    assert (only_busy.code, only_busy["verification"]["outcome"], only_busy.errors) == (1, "not-checked", [])


def test_only_the_cards_that_cuda_visible_devices_allows_are_checked(gpu_env, plug_in):
    plug_in("570.124.06", card("Tesla T4", "7.5"), card("A100", "8.0"))

    def checked(setting, *arguments):
        return paddlemate("verify", "--env", gpu_env, *arguments, CUDA_VISIBLE_DEVICES=setting)

    # CUDA's card 0 is the fastest, not the first on the bus.
    assert [run["card"] for run in checked("0")["verification"]["runs"]] == ["GPU 1 (A100)"]
    assert checked("0", "--gpu", 0).failure == (2, "gpu-not-visible")
    assert "CUDA_VISIBLE_DEVICES" in checked("").evidence("gpu-not-visible")


def test_nccl_is_offered_and_reported_apart(gpu_env, plug_in):
    plug_in("570.124.06", card(), card())

    assert paddlemate("verify", "--env", gpu_env)["verification"]["nccl_offered"]
    assert paddlemate("verify", "--env", gpu_env, "--nccl")["verification"]["nccl"]["outcome"] == "passed"
    broken = paddlemate("verify", "--env", gpu_env, "--nccl", FAKE_FAULTS="nccl 0")
    assert (broken.code, broken["verification"]["ok"], broken.ids) == (0, True, ["nccl-failed"])
