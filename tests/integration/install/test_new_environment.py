import shlex

import pytest

from support.cli import must, paddlemate
from support.environments import conda_prefix, fingerprint, python


def test_a_new_venv_is_planned_installed_kept_and_undone(tmp_path):
    prefix = tmp_path / "我的 env"
    dry = paddlemate("install", "--new", prefix, "--dry-run")
    unasked = paddlemate("install", "--new", prefix)
    assert (dry.code, dry["changed"], unasked.failure) == (0, False, (3, "consent-required"))
    assert "Install paddlepaddle 3.2.2" in dry.plan
    assert 500e6 < dry["disk"][0]["needed"] < dry["disk"][0]["free"]
    assert not prefix.exists()

    done = paddlemate("install", "--new", prefix, "--yes")
    assert (done.code, done["changed"], done.plan) == (0, True, dry.plan)
    assert done["verification"].items() >= {"ok": True, "version": "3.2.2", "device": "cpu"}.items()
    assert python(prefix, "import paddle; print(float(paddle.to_tensor([2.0])))") == "2.0"
    activated = must(["bash", "-c", f". {shlex.quote(str(prefix))}/bin/activate && pip freeze"])
    assert "paddlepaddle==3.2.2" in activated.split()

    before = fingerprint(prefix)
    again = paddlemate("install", "--new", prefix, "--index-url", "http://127.0.0.1:9/simple")
    assert (again.code, again["changed"], again["plan"]) == (0, False, [])
    assert paddlemate("install", "paddle==2.6.2", "--new", prefix, "--yes").failure == (2, "folder-not-empty")
    assert fingerprint(prefix) == before

    assert paddlemate("undo", "--env", prefix, "--yes")["changed"]
    assert not prefix.exists()
    assert [entry["state"] for entry in paddlemate("history")["history"]] == ["undone"]


@pytest.mark.slow
def test_conda_activates_a_conda_environment_made_without_it(tmp_path, home):
    prefix = tmp_path / "conda 环境"
    result = paddlemate("install", "--new", prefix, "--conda", "--python", "3.10", "--yes")
    assert (result.code, result["verification"]["ok"]) == (0, True)

    conda = conda_prefix(tmp_path / "base", "conda") / "bin/conda"
    script = (
        'eval "$("$0" shell.bash hook)" && conda activate "$1" && conda list && python -V && which python'
    )
    printed = must(["bash", "-c", script, conda, prefix])
    assert printed.endswith(str(prefix / "bin/python"))
    assert "Python 3.10." in printed
    assert "paddlepaddle" in printed
    assert str(prefix) in (home / ".conda/environments.txt").read_text().splitlines()

    (prefix / "notes.txt").write_text("mine")
    paddlemate("undo", "--env", prefix, "--yes")
    assert [path.name for path in prefix.iterdir()] == ["notes.txt"]
    assert not (home / ".conda/environments.txt").exists()


@pytest.mark.slow
def test_python_3_6_gets_paddle_1_8_checked_through_fluid(tmp_path):
    result = paddlemate("install", "--new", tmp_path / "old", "--python", "3.6", "--conda", "--yes")

    assert result.code == 0
    assert (result["verification"]["version"], result["verification"]["ok"]) == ("1.8.5", True)
