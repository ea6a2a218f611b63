import json
import random
import signal
import subprocess
import time

import pytest

from support.cli import COMMAND, paddlemate
from support.environments import fingerprint, site
from support.fakes import card, gpu_wheel
from support.index import wheel

SIZE = 8 * 2**20


@pytest.fixture
def vendor(index, plug_in, request):
    plug_in("570.124.06", card())
    # Each test's wheel differs, so that none finds it in the cache.
    padding = random.Random(request.node.name).randbytes(SIZE)
    index.publish(
        "packages/stable/cu126", *gpu_wheel(requires=["paddlemate-test-runtime==1.0"], padding=padding)
    )
    index.publish("packages/stable/cu126", *wheel("paddlemate-test-runtime", "1.0", {"runtime.py": ""}))
    index.publish("packages/stable/cu118", *gpu_wheel("11.8"))
    return index


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_paddle_3_comes_from_the_vendors_index_once(vendor, tmp_path, serves_ranges):
    vendor.serves_ranges = serves_ranges
    vendor.seconds_per_chunk = 0.01  # Else a closed connection is noticed megabytes late.

    result = paddlemate("install", "--new", tmp_path / "env", "--vendor-url", vendor.url, "--yes")

    assert (result.code, result["build"]["cuda"], result["verification"]["device"]) == (0, "12.6", "gpu")
    assert (site(tmp_path / "env") / "runtime.py").exists()
    assert SIZE < vendor.wheel_bytes_sent < 1.3 * SIZE


def test_another_driver_gets_another_variant_of_the_same_version(vendor, gpu_env, plug_in):
    plug_in("470.57.02", card())

    result = paddlemate("install", "--env", gpu_env, "--vendor-url", vendor.url, "--yes")

    assert result.code == 0
    assert "'11.8'" in (site(gpu_env) / "paddle/version/__init__.py").read_text()


def test_a_password_is_used_and_never_shown(vendor, tmp_path, home):
    vendor.password = "s3cret"
    url = vendor.url.replace("//", "//me:s3cret@")

    result = paddlemate("install", "--new", tmp_path / "env", "--vendor-url", url, "--yes")

    assert result.code == 0
    journal = "".join(path.read_text() for path in home.glob("state/journal/*/*"))
    assert "s3cret" not in json.dumps(result.data) + result.stderr + journal


def test_a_cancel_stops_the_download_which_resumes_later(vendor, tmp_path):
    arguments = ["install", "--new", tmp_path / "env", "--vendor-url", vendor.url, "--yes"]
    vendor.seconds_per_chunk = 0.1
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        while vendor.wheel_bytes_sent < SIZE / 2 and child.poll() is None:
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
    assert child.returncode == 130
    assert not (tmp_path / "env").exists()

    vendor.seconds_per_chunk = 0
    assert paddlemate(*arguments).code == 0
    assert vendor.wheel_bytes_sent < 1.3 * SIZE


def test_a_damaged_download_changes_nothing(vendor, paddle_env):
    path = next(path for path in vendor.pages if "cu126/paddlepaddle_gpu" in path)
    content = vendor.pages[path]
    vendor.pages[path] = content[: SIZE // 2] + b"damage" + content[SIZE // 2 + 6 :]
    before = fingerprint(paddle_env)

    result = paddlemate("install", "--env", paddle_env, "--vendor-url", vendor.url, "--yes")

    assert result.failure == (1, "hash-mismatch")
    assert fingerprint(paddle_env) == before
