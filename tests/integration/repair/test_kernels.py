import json

import pytest

from support.cli import must, paddlemate
from support.environments import fingerprint, venv
from support.fakes import card
from support.repair import fixed


def register(home, name, python):
    spec = home / f".local/share/jupyter/kernels/{name}/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [str(python), "-m", "ipykernel_launcher"], "display_name": name}))


@pytest.mark.slow
def test_a_kernel_that_runs_another_environment(paddle_env, tmp_path, home):
    other = venv(tmp_path / "other", "ipykernel")
    must([other / "bin/python", "-m", "ipykernel", "install", "--user", "--name", "paddle"])
    before = fingerprint(home / ".local")
    in_kernel = (
        "from jupyter_client.manager import start_new_kernel as start\n"
        "manager, client = start(kernel_name='paddle')\n"
        "print(client.execute_interactive('import paddle', output_hook=id)['content']['status'])\n"
        "manager.shutdown_kernel(now=True)"
    )

    with fixed(paddle_env, "kernel-mismatch"):
        assert must([other / "bin/python", "-c", in_kernel], JUPYTER_RUNTIME_DIR=tmp_path) == "ok"
    assert fingerprint(home / ".local") == before


def test_a_kernel_on_jupyter_path_is_changed_where_it_lies(gpu_env, plug_in, tmp_path):
    plug_in("570.124.06", card())
    register(tmp_path, "paddle", tmp_path / "gone/bin/python")
    folder = tmp_path / ".local/share/jupyter"

    with fixed(gpu_env, "kernel-mismatch", JUPYTER_PATH=folder):
        assert str(gpu_env) in (folder / "kernels/paddle/kernel.json").read_text()


@pytest.mark.slow
def test_another_projects_kernel_is_left_alone(paddle_env, tmp_path, home):
    register(home, "statistics", venv(tmp_path / "other") / "bin/python")
    (home / ".local/share/jupyter/kernels/broken").mkdir()
    (home / ".local/share/jupyter/kernels/broken/kernel.json").write_text('{"argv": 3}')
    before = fingerprint(home / ".local")

    result = paddlemate("repair", "--env", paddle_env)

    assert (result.code, result["plan"], result.finding("kernel-mismatch")["severity"]) == (0, [], "info")
    with fixed(paddle_env, "kernel-mismatch", only=["kernel-mismatch"]):
        assert fingerprint(home / ".local").items() > before.items()
    assert fingerprint(home / ".local") == before
