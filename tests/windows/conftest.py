import functools
import os
import shutil
from pathlib import Path

import pytest

from support import environments, windows
from support.cli import paddlemate
from support.network import tls_context
from support.windows import FIXTURES, SYSTEM32


@pytest.fixture(scope="session", autouse=True)
def bare_machine(shared_cache):
    """No Python on PATH, and conda packages from the local channel."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join(map(str, (SYSTEM32, SYSTEM32.parent))))
        patch.setenv("CONDA_CHANNEL_ALIAS", (FIXTURES / "channels").as_uri())
        patch.delenv("PYTHONIOENCODING", raising=False)
        yield


@pytest.fixture
def https_channel(index, tmp_path, monkeypatch):
    """The local channel on a server, whose authority is added to pip's certificates."""
    channels = FIXTURES / "channels"
    for path in channels.glob("*/*/*"):
        index.pages["/" + path.relative_to(channels).as_posix()] = path.read_bytes()
    index.use_https(tls_context(FIXTURES / "server.pem"))
    trusted = filter(None, [os.environ.get("PIP_CERT"), FIXTURES / "company.pem"])
    (tmp_path / "trusted.pem").write_bytes(b"\n".join(Path(path).read_bytes() for path in trusted))
    monkeypatch.setenv("PIP_CERT", str(tmp_path / "trusted.pem"))
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"https://localhost:{index.server_port}")
    return index


@pytest.fixture(scope="session")
def conda(tmp_path_factory, bare_machine):
    """Makes a conda environment with this Python, of hard links to one that the whole run shares."""

    @functools.cache
    def template(python):
        prefix = environments.conda_prefix(tmp_path_factory.mktemp("conda") / "env", f"python {python}.*")
        # Under Wine, each file costs milliseconds in each test.
        for name in ("Library/lib", "Library/include", "Library/share", "Tools", "include"):
            shutil.rmtree(prefix / name, ignore_errors=True)
        return prefix

    return lambda prefix, python="3.11": environments.clone(template(python), prefix)


@pytest.fixture(scope="session")
def python_org(conda, tmp_path_factory):
    return windows.as_from_python_org(conda(tmp_path_factory.mktemp("base") / "Python311"))


@pytest.fixture
def venv(python_org, tmp_path):
    return windows.venv_on(python_org, tmp_path / "env")


@pytest.fixture(scope="session")
def installed_paddle(python_org, tmp_path_factory):
    prefix = windows.venv_on(python_org, tmp_path_factory.mktemp("paddle") / "env")
    assert paddlemate("install", "paddle==3.2.2", "--env", prefix, "--device", "cpu", "--yes").code == 0
    return prefix


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Gives the machine a driver and cards, where pynvml looks for those of that age."""

    def plug(driver, *cards):
        is_old = driver.startswith("4")
        folder = "Programs/NVIDIA Corporation/NVSMI" if is_old else "Windows/System32"
        windows.copy(FIXTURES / ("old" if is_old else "new") / "nvml.dll", tmp_path / folder)
        monkeypatch.setenv("WINDIR", str(tmp_path / "Windows"))
        # Windows sets ProgramFiles anew in each process, from the other.
        for name in ("PROGRAMFILES", "PROGRAMW6432"):
            monkeypatch.setenv(name, str(tmp_path / "Programs"))
        monkeypatch.setenv("FAKE_DRIVER", driver)
        monkeypatch.setenv("FAKE_CARDS", "\n".join(cards))

    return plug
