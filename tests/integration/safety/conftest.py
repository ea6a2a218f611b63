import pytest

from support.environments import add_wheel, venv
from support.fakes import cpu_wheel
from support.index import only_index, wheel


@pytest.fixture
def small_index(index, monkeypatch, home):
    """Has a Paddle that is quick to install, and a cache that no other test shares."""
    index.publish("simple", *cpu_wheel("3.2.2"))
    for name in ("numpy", "setuptools", "pip"):
        index.publish("simple", *wheel(name, "1.26", {f"{name}.py": ""}))
    only_index(monkeypatch, f"{index.url}/simple")
    (home / "state/cache").unlink()
    return index


@pytest.fixture
def older_env(tmp_path, small_index):
    prefix = venv(tmp_path / "place/env")
    add_wheel(prefix, cpu_wheel("3.1.1"))
    return prefix
