"""Makes a Jupyter kernel run this environment."""

import json
from pathlib import Path

from paddlemate.doctor.kernels.check import PointKernel
from paddlemate.environments.writability import is_users_own
from paddlemate.model.plan import FileChanges
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.spec import EnvironmentSpec
from paddlemate.model.text import say
from paddlemate.system import files, folders


def point_kernel(remedy: PointKernel, snapshot: Snapshot) -> EnvironmentSpec:
    assert snapshot.facts
    spec = {"display_name": f"Python ({remedy.name})", "language": "python"}
    spec |= json.loads(files.read_text(Path(remedy.spec))) if remedy.spec else {}
    arguments = spec.get("argv", ["", "-m", "ipykernel_launcher", "-f", "{connection_file}"])[1:]
    text = json.dumps({**spec, "argv": [snapshot.facts.environment.executable, *arguments]}, indent=1) + "\n"
    if remedy.spec and files.is_inside(remedy.spec, snapshot.prefix):
        path, changes = remedy.spec, FileChanges(texts={remedy.spec: text})
    else:
        # A kernel of the user's hides one of the same name in a system folder.
        path = str(folders.jupyter_data() / "kernels" / remedy.name / "kernel.json")
        path = remedy.spec if remedy.spec and is_users_own(Path(remedy.spec)) else path
        changes = FileChanges(kernel_specs={path: text})
    return EnvironmentSpec(
        requirements=() if snapshot.facts.distribution("ipykernel") else ("ipykernel",),
        files=changes,
        first_steps=(say("step.kernel", name=remedy.name, path=path),),
    )
