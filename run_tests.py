"""Runs the tests, installing what they need first: `python3 run_tests.py [PYTEST ARGUMENTS]`."""

import os
import subprocess
import sys

import run


def supply_system_libraries() -> None:
    script = run.ROOT / "tests/support/system_libraries.py"
    command = [str(run.PYTHON), "-I", str(script), str(run.VENV / "system-libraries")]
    folder = os.fsdecode(subprocess.check_output(command)).strip()
    if folder:
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(
            filter(None, [os.environ.get("LD_LIBRARY_PATH"), folder])
        )


if __name__ == "__main__":
    run.set_up("test")
    if sys.platform == "linux":
        supply_system_libraries()
    os.chdir(run.ROOT)
    run.become(["-m", "pytest", *sys.argv[1:]])
