"""Puts the environment's own packages before those of another folder."""

import os
from pathlib import Path

from paddlemate.doctor.shadows.check import OwnPackagesFirst
from paddlemate.model.plan import FileChanges
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.spec import EnvironmentSpec
from paddlemate.model.text import say
from paddlemate.system import files

# Last by name, so that it runs after every other .pth file.
_ORDER_FILE = "zzz_paddlemate_own_packages_first.pth"
_HEADING = b"# Placed here by PaddleMate: this environment's packages come first.\n"


def own_packages_first(remedy: OwnPackagesFirst, snapshot: Snapshot) -> EnvironmentSpec:
    """The folder moves to the end of the path, so that the user's own modules there still import."""
    assert snapshot.facts and snapshot.facts.interpreter
    path = Path(snapshot.facts.interpreter.site_packages, _ORDER_FILE)
    line = f"import sys; sys.path.sort(key={remedy.folder!a}.__eq__)\n"
    return EnvironmentSpec(
        requirements=remedy.require,
        files=FileChanges(texts={str(path): os.fsdecode(files.read_bytes(path) or _HEADING) + line}),
        first_steps=(say("step.own-packages-first", folder=remedy.folder),),
    )
