"""Points a venv at another Python of the same version."""

import os
from pathlib import Path

from paddlemate.doctor.interpreter.check import Rebase
from paddlemate.model.plan import FileChanges
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.spec import EnvironmentSpec
from paddlemate.model.text import say
from paddlemate.system import WINDOWS, files, layout


def rebase(remedy: Rebase, snapshot: Snapshot) -> EnvironmentSpec:
    assert snapshot.facts
    prefix = Path(snapshot.prefix)
    texts, own = {str(prefix / "pyvenv.cfg"): _configuration(remedy, prefix)}, str(layout.interpreter(prefix))
    if WINDOWS:
        # A venv's python.exe only starts the base that pyvenv.cfg names. Each base has a copy of it.
        spare = Path(remedy.python).parent / "Lib/venv/scripts/nt"
        launcher = next(filter(os.path.exists, (spare / "venvlauncher.exe", spare / "python.exe")), None)
        changes = FileChanges(texts=texts, copies={own: str(launcher)} if launcher else {})
    else:
        aliases = ("python3", f"python{snapshot.facts.made_with}")
        links = {str(prefix / "bin" / alias): "python" for alias in aliases}
        changes = FileChanges(texts=texts, links={**links, own: remedy.python})
    return EnvironmentSpec(files=changes, first_steps=(say("step.rebase", python=remedy.python),))


def _configuration(remedy: Rebase, prefix: Path) -> str:
    values = {"home": os.path.dirname(remedy.python), "executable": remedy.python}
    values |= dict.fromkeys(("version", "version_info"), remedy.version)
    lines = files.read_text(prefix / "pyvenv.cfg").splitlines()
    keys = [line.partition("=")[0].strip().lower() for line in lines]
    lines = [
        f"{key} = {values[key]}" if key in values else line for key, line in zip(keys, lines, strict=True)
    ]
    lines += (f"{key} = {values[key]}" for key in ("home", "version") if key not in keys)
    lines += [] if "include-system-site-packages" in keys else ["include-system-site-packages = false"]
    return "\n".join(lines) + "\n"
