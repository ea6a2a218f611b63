"""Unpacks packages into a staging folder that mirrors the environment."""

from collections.abc import Sequence
from pathlib import Path

from paddlemate.model.events import Monitor
from paddlemate.model.plan import Artifact
from paddlemate.packages.cache import cached_path
from paddlemate.packages.failures import tool_failure
from paddlemate.packages.uv import run_uv

_TIME_LIMIT = 60 * 60


def create_venv(prefix: Path, base_python: str, scratch: Path, monitor: Monitor) -> None:
    """With uv: the standard venv needs a package that Debian leaves out, and quotes odd paths badly."""
    arguments = ["venv", "--no-project", "--allow-existing", f"--python={base_python}", str(prefix)]
    _run(arguments, scratch, monitor)


def stage_wheels(
    wheels: Sequence[Artifact], python: str, staging: Path, scratch: Path, monitor: Monitor
) -> None:
    """`scratch` is on the environment's volume and is thrown away, so no file stays linked to a cache."""
    if not wheels:
        return
    arguments = [
        *("pip", "install", "--offline", "--no-index", "--no-deps", "--link-mode=hardlink"),
        *(f"--python={python}", f"--prefix={staging}"),
        # By name, not by path: else `pip freeze` would show our cache in place of a version.
        *(f"--find-links={cached_path(wheel).parent.as_uri()}" for wheel in wheels),
        *(f"{wheel.name}=={wheel.version}" for wheel in wheels),
    ]
    _run(arguments, scratch, monitor)
    (staging / ".lock").unlink(missing_ok=True)


def _run(arguments: Sequence[str], scratch: Path, monitor: Monitor) -> None:
    finished = run_uv(arguments, cache=scratch, monitor=monitor, timeout=_TIME_LIMIT)
    if finished.code != 0:
        raise tool_failure("uv", finished)
