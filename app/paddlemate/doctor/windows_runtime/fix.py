"""Puts the DLLs that python.exe needs beside it."""

from pathlib import Path

from paddlemate.doctor.windows_runtime.check import BesidePython
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.spec import EnvironmentSpec


def beside_python(remedy: BesidePython, snapshot: Snapshot) -> EnvironmentSpec:
    return EnvironmentSpec(
        fetch={name: str(Path(remedy.program).with_name(name)) for name in remedy.libraries}
    )
