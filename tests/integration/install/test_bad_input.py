import socket
import sys

import pytest

from support.cli import paddlemate, run
from support.environments import conda_prefix, fingerprint, site, venv


@pytest.mark.parametrize(
    ("arguments", "failure"),
    [
        (["--env", "papers"], (2, "not-an-environment")),
        (["--env", "absent"], (2, "not-an-environment")),
        (["--env", ""], (2, "bad-usage")),
        (["--new", "papers"], (2, "folder-not-empty")),
        (["--new", "papers/thesis.txt"], (2, "bad-folder")),
        (["--new", "a:b"], (2, "bad-folder")),
        (["--new", "/usr/lib/paddle"], (2, "bad-folder")),
        (["--new", "env", "--env", "papers"], (2, "bad-usage")),
        (["--new", "env", "paddle==9.9"], (2, "no-matching-wheel")),
        (["--new", "env", "--python", "3.5"], (2, "python-too-old")),
        (["--new", "env", "--python", "three"], (2, "bad-usage")),
        (["--new", "env", "--python", "3.14"], (1, "no-matching-wheel")),
        (["--new", "env", "--device", "gpu"], (1, "no-gpu-build")),
        (["--new", "env", "--with=--index-url=x"], (2, "bad-spec")),
        (["--new", "env", "--index-url", "mirror"], (2, "bad-usage")),
        (["--new", "env", "--machine", "papers/thesis.txt"], (2, "bad-machine-file")),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(tmp_path, arguments, failure):
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/thesis.txt").write_text("years of work")
    before = fingerprint(tmp_path)

    assert paddlemate("install", *arguments, "--yes", cwd=tmp_path).failure == failure
    assert fingerprint(tmp_path) == before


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
