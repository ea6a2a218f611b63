import json
import shutil

import pytest

from support.cli import paddlemate
from support.fakes import compile_library
from support.index import Index, only_index, publish_channel, publish_small_paddle
from support.network import closed_port, make_certificate, planned_with_conda, tls_context

INDEX = "/conda-forge/noarch/repodata.json"


@pytest.fixture(autouse=True)
def wheels(index, monkeypatch):
    only_index(monkeypatch, f"{index.url}/simple")
    publish_small_paddle(index)


@pytest.fixture
def channel():
    with Index() as server:
        publish_channel(server)
        yield server
        server.shutdown()


def test_a_channel_gets_the_certificates_password_and_resuming_that_wheels_get(channel, tmp_path):
    certificate = make_certificate(tmp_path)
    publish_channel(channel, padding=3 * 2**20)
    channel.use_https(tls_context(certificate))
    channel.password, channel.drops_after = "s3cret", 2**20
    url = channel.url.replace("//", "//me:s3cret@")

    assert planned_with_conda(tmp_path / "env", url).failure == (1, "tls-certificate")
    result = planned_with_conda(tmp_path / "env", url, PIP_CERT="", REQUESTS_CA_BUNDLE=certificate)
    assert result.code == 0, result.data


def test_a_channel_is_reached_through_the_proxy(channel, tmp_path, home):
    address = f"http://127.0.0.1:{closed_port()}"
    (home / ".condarc").write_text(f"proxy_servers:\n  http: {channel.url}\n")
    assert planned_with_conda(tmp_path / "env", address).code == 0
    assert address + INDEX in channel.paths


def test_a_login_page_in_place_of_the_channel_is_named(channel, tmp_path):
    channel.is_behind_a_portal = True
    assert "log in" in planned_with_conda(tmp_path / "env", channel.url)["error"]["message"]


@pytest.mark.parametrize("lacks", ["its index", "the packages"])
def test_where_python_cannot_be_downloaded_other_ways_are_offered(channel, tmp_path, lacks):
    url = f"http://127.0.0.1:{closed_port()}" if lacks == "its index" else channel.url
    options = ["--python", "3.11", "--device", "cpu", "--yes"]

    install = paddlemate("install", "--new", tmp_path / "env", "--conda", *options, CONDA_CHANNEL_ALIAS=url)
    kit = paddlemate("kit", "-o", tmp_path / "kit", *options, CONDA_CHANNEL_ALIAS=url)

    assert install.failure == kit.failure == (1, "network-failure")
    assert all(way in install["error"]["message"] for way in ("install Python 3.11 yourself", "--kit"))
    assert "--no-python" in kit["error"]["message"]


def test_a_driver_that_crashes_whoever_loads_it_does_not_stop_a_conda_install(channel, tmp_path, monkeypatch):
    crash = "__attribute__((constructor)) static void crash(void) { *(volatile int *)0 = 0; }"
    library = compile_library(tmp_path / "driver/libnvidia-ml.so.1", crash)
    shutil.copy(library, library.with_name("libcuda.so.1"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent), prepend=":")
    listing = json.loads(channel.pages[INDEX])
    listing["packages.conda"]["python-3.11.9-0_cp.conda"]["depends"] = ["__glibc >=2.17", "__unix", "__linux"]
    channel.pages[INDEX] = json.dumps(listing).encode()

    result = planned_with_conda(tmp_path / "env", channel.url)

    assert result.code == 0, result.data
