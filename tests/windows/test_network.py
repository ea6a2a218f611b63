import shutil
import ssl

import pytest

from support.cli import paddlemate
from support.index import only_index, publish_small_paddle
from support.network import closed_port, planned_with_conda, tls_context
from support.windows import FIXTURES, changes_the_machine, trusting


@pytest.fixture
def small_paddle(https_channel, monkeypatch):
    publish_small_paddle(https_channel)
    only_index(monkeypatch, f"https://localhost:{https_channel.server_port}/simple")
    return f"https://localhost:{https_channel.server_port}"


@changes_the_machine
def test_a_companys_authority_counts_once_windows_trusts_it(small_paddle, https_channel, tmp_path):
    # With the authority in the chain, since Wine accepts a chain that it cannot complete.
    authority = (FIXTURES / "company.pem").read_text()
    (tmp_path / "chain.pem").write_text((FIXTURES / "server.pem").read_text() + authority)
    shutil.copy(FIXTURES / "server.key", tmp_path / "chain.key")
    https_channel.use_https(tls_context(tmp_path / "chain.pem"))

    refused = planned_with_conda(tmp_path / "env", small_paddle, PIP_CERT="")
    assert (refused.code, https_channel.paths) == (1, [])
    assert "install Python 3.11 yourself" in refused["error"]["message"]

    with trusting(ssl.PEM_cert_to_DER_cert(authority)):
        assert planned_with_conda(tmp_path / "env", small_paddle, PIP_CERT="").code == 0


def test_a_certificate_for_another_host_is_refused(small_paddle, https_channel, tmp_path):
    result = planned_with_conda(tmp_path / "env", https_channel.url)
    assert (result.code, https_channel.paths) == (1, [])


def test_a_dead_extra_index_is_skipped(small_paddle, tmp_path):
    dead = f"https://127.0.0.1:{closed_port()}/simple"
    result = planned_with_conda(tmp_path / "env", small_paddle, PIP_EXTRA_INDEX_URL=dead)
    assert (result.code, "PIP_EXTRA_INDEX_URL" in result.plan) == (0, True)


def test_python_is_planned_from_conda_forge_itself(tmp_path):
    options = ["--new", tmp_path / "env", "--conda", "--device", "cpu", "--dry-run"]
    result = paddlemate("install", *options, CONDA_CHANNEL_ALIAS="")
    assert result.code == 0, result.data
