"""Installs of real GPU builds. With no GPU here, they load their libraries and compute on the CPU."""

import json

import pytest

from support.cli import paddlemate
from support.environments import python
from support.fakes import card

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize(
    ("release", "version", "cudnn"), [("2.4.2", "3.8", "7605"), ("2.6.2", "3.11", "8906")]
)
def test_paddle_2_loads_its_cuda_libraries_without_activation(tmp_path, release, version, cudnn):
    machine = {"os": "linux", "python": version, "driver": "470.57.02", "gpus": ["RTX 2080 Ti"]}
    (tmp_path / "machine.json").write_text(json.dumps(machine))
    prefix = tmp_path / "env"
    arguments = [
        "install",
        f"paddle=={release}",
        "--new",
        prefix,
        "--machine",
        tmp_path / "machine.json",
        "--yes",
    ]

    result = paddlemate(*arguments)

    assert (result.code, result.ids) == (0, ["gpu-unverified"])
    assert result["verification"]["runs"][0]["stages"]["libraries"] == "passed"
    assert python(prefix, "import paddle; print(paddle.device.get_cudnn_version())") == cudnn
    assert not paddlemate(*arguments)["changed"]
    fallen_back = paddlemate("verify", "--env", prefix)
    assert (fallen_back.code, fallen_back["verification"]["device"]) == (1, "cpu")


def test_real_tensorflow_2_21_is_installed_so_that_it_finds_cusolver(tmp_path, plug_in):
    plug_in("570.124.06", card())
    paddlemate("install", "tensorflow==2.21.0", "--new", tmp_path / "env", "--yes")

    code = "import tensorflow, ctypes; ctypes.CDLL('libcusolver.so.11'); print('found')"
    assert python(tmp_path / "env", code) == "found"
    assert "cuda-library-missing" not in paddlemate("doctor", "--quick", "--env", tmp_path / "env").ids
