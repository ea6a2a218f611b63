import socket
import sys

import pytest

from support.cli import paddlemate, run
from support.environments import conda_prefix, site, venv


def test_a_read_only_environment_is_refused(tmp_path):
    site(venv(tmp_path / "env")).chmod(0o555)
    assert paddlemate("install", "--env", tmp_path / "env", "--yes").failure == (1, "permission-denied")


def test_an_externally_managed_python_is_refused(tmp_path):
    prefix = conda_prefix(tmp_path / "python", "python 3.11.*")
    (site(prefix).parent / "EXTERNALLY-MANAGED").write_text("[externally-managed]\n")
    assert paddlemate("install", "--env", prefix, "--yes").failure == (1, "externally-managed")


def test_no_network_is_named(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        result = paddlemate(
            "install", "--new", tmp_path / "env", "--index-url", url, "--yes", UV_HTTP_RETRIES=0
        )

    assert result.failure == (1, "network-failure")
    assert "127.0.0.1" in result["error"]["message"]
    assert not (tmp_path / "env").exists()


def test_too_little_disk_is_found_before_anything_changes(tmp_path):
    small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=50m none "$0" && exec "$@"', tmp_path]
    if run([*small_disk, sys.executable, "-V"]).returncode:
        pytest.skip("this system does not let a process mount a disk of its own")

    result = paddlemate("install", "--new", tmp_path / "env", "--yes", through=small_disk)

    assert result.failure == (1, "disk-full")
    assert "52 MB is free" in result["error"]["message"]
