"""Where our own files live."""

import os
from pathlib import Path

import platformdirs

PRIVATE_FOLDER = ".paddlemate"  # staging and backups, inside an environment
ENVIRONMENT_MARKER = f"{PRIVATE_FOLDER}/environment.json"


def resources() -> Path:
    package = Path(__file__).resolve().parents[1]
    installed = package / "resources"
    return installed if installed.is_dir() else package.parents[1] / "resources"


def _moved_home() -> Path | None:
    value = os.environ.get("PADDLEMATE_HOME")
    return absolute(value) if value else None


def state() -> Path:
    return _moved_home() or platformdirs.user_data_path("paddlemate", appauthor=False)


def cache() -> Path:
    home = _moved_home()
    return home / "cache" if home else platformdirs.user_cache_path("paddlemate", appauthor=False)


def new_environments() -> Path:
    """Apart from our state, so that removing PaddleMate leaves environments alone."""
    home = _moved_home()
    return home / "envs" if home else Path.home() / "paddlemate-envs"


def jupyter_data() -> Path:
    """Where Jupyter keeps this user's kernels."""
    named = os.environ.get("JUPYTER_DATA_DIR")
    return absolute(named) if named else platformdirs.user_data_path("jupyter", appauthor=False)


def absolute(path: str | Path) -> Path:
    """Leaves links alone: a venv's interpreter is a link out of the venv."""
    return Path(os.path.abspath(os.path.expanduser(path)))
