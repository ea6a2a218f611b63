import pytest

from support.cli import paddlemate
from support.environments import fingerprint, pip, python, venv
from support.index import wheel


@pytest.mark.slow
def test_what_is_there_keeps_working_and_undo_restores_it(tmp_path):
    prefix = venv(tmp_path / "env", "scipy==1.11.4", "protobuf==3.19.6")
    python(prefix, "import google.protobuf; print(1)")
    before = fingerprint(prefix)

    result = paddlemate("install", "--env", prefix, "--yes")

    assert (result.code, result["verification"]["ok"]) == (0, True)
    assert "Replace protobuf 3.19.6" in result.plan
    assert python(prefix, "import paddle, scipy.linalg, scipy; print(scipy.__version__)") == "1.11.4"
    pip(prefix, "check")
    assert paddlemate("undo", "--env", prefix, "--yes").code == 0
    assert fingerprint(prefix) == before
    nothing_left = paddlemate("undo", "--env", prefix)
    assert (nothing_left.code, nothing_left["plan"]) == (0, [])


def test_a_version_change_is_undone_byte_for_byte(paddle_env):
    before = fingerprint(paddle_env)

    result = paddlemate("install", "paddle==2.6.2", "--env", paddle_env, "--yes")

    assert (result.code, result["verification"]["version"], result.ids) == (0, "2.6.2", [])
    # Without the start-up file, Paddle 2.6's own zlib crashes this.
    assert python(paddle_env, "import paddle, numpy.random; print(paddle.__version__)") == "2.6.2"
    assert paddlemate("history", "--env", paddle_env)["history"][0]["backup_bytes"] > 500e6
    paddlemate("undo", "--env", paddle_env, "--yes")
    assert fingerprint(paddle_env) == before


def test_where_both_cannot_be_had_it_says_so(tmp_path):
    filename, content = wheel("legacy-tool", "1.0", {"legacy_tool.py": ""}, ["protobuf<3.20"])
    (tmp_path / filename).write_bytes(content)
    prefix = venv(tmp_path / "env", tmp_path / filename)
    before = fingerprint(prefix)

    result = paddlemate("install", "--env", prefix, "--yes")

    assert result.failure == (1, "dependency-conflict")
    assert "legacy-tool 1.0 needs protobuf<3.20" in result["error"]["message"]
    assert "new environment" in result["error"]["message"]
    assert fingerprint(prefix) == before
