"""pip's and conda's settings, as people save them."""

import json
import zipfile

import pytest

from support.cli import paddlemate
from support.environments import venv

PIP_CONF = "# 清华镜像\n[global]\nindex-url = {url}/simple\ntimeout = 9\n"
CONDARC = "# 清华镜像\nchannels:\n  - {url}/conda-forge\n  - defaults\nssl_verify: true\n"
WAYS = {
    "gbk": lambda text: text.encode("gbk"),
    "cp1252": lambda text: text.replace("清华镜像", "café").encode("cp1252"),
    "no known encoding": lambda text: b"# \x81\xff\n" + text.encode(),
    "utf-16 and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "bom and cr": lambda text: text.replace("\n", "\r").encode("utf-8-sig"),
    "tabs": lambda text: text.replace("  ", "\t").replace(": ", ":\t").encode(),
}
CONDA_WAYS = WAYS | {
    "one tab": lambda text: text.replace("  - defaults", "\t- defaults").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
}
CONDA_INSTALL = ["install", "--new", "env", "--conda", "--device", "cpu", "--dry-run"]


@pytest.fixture(autouse=True)
def no_other_sources(monkeypatch):
    for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "CONDA_CHANNELS", "CONDARC"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("way", WAYS)
def test_the_mirror_in_pip_conf_is_used(way, index, tmp_path):
    (tmp_path / "pip.conf").write_bytes(WAYS[way](PIP_CONF.format(url=index.url)))

    paddlemate("install", "--env", venv(tmp_path / "env"), "--dry-run", PIP_CONFIG_FILE=tmp_path / "pip.conf")

    assert "/simple/paddlepaddle/" in index.paths


@pytest.mark.parametrize("way", CONDA_WAYS)
def test_the_mirror_in_condarc_is_used(way, index, home):
    (home / ".condarc").write_bytes(CONDA_WAYS[way](CONDARC.format(url=index.url)))

    paddlemate(*CONDA_INSTALL, "--index-url", f"{index.url}/simple")

    assert any(path.startswith("/conda-forge/") for path in index.paths)


@pytest.mark.parametrize(
    ("condarc", "cause"),
    [("solver: a\nchannels: [{url}/conda-forge\n", "line 2"), ("channel_alias:{url}\n", "a space after")],
)
def test_a_condarc_whose_mirror_cannot_be_read_is_named(condarc, cause, index, home):
    (home / ".condarc").write_text(condarc.format(url=index.url))

    result = paddlemate(*CONDA_INSTALL, "--index-url", f"{index.url}/simple")

    assert result.failure == (2, "bad-configuration")
    assert all(words in result["error"]["message"] for words in (str(home / ".condarc"), cause))
    paddlemate("bundle", "-o", "b.zip")
    with zipfile.ZipFile("b.zip") as archive:
        assert cause in str(json.loads(archive.read("settings.json"))["conda"])


def test_a_mistake_in_a_condarc_without_a_mirror_stops_nothing(index, home, tmp_path):
    (home / ".condarc").write_text("# see https://example.org\nchangeps1: [\n")

    paddlemate("install", "--env", venv(tmp_path / "env"), "--index-url", f"{index.url}/simple", "--dry-run")

    assert "/simple/paddlepaddle/" in index.paths
