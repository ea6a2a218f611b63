"""The start-up file that gives an environment's toolkits their defaults."""

import ast
import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from paddlemate.system import files

FILE_NAME = "paddlemate_models.pth"


def text_of(variables: Mapping[str, str]) -> str:
    return "# Placed here by PaddleMate: where toolkits fetch and keep their models.\n" + "".join(
        f"import os; os.environ.setdefault({name!a}, {value!a})\n" for name, value in variables.items()
    )


def model_settings(sites: Iterable[str]) -> dict[str, str]:
    text = "".join(files.read_text(Path(site, FILE_NAME)) for site in sites)
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        return {
            str(name): str(value)
            for name, value in map(ast.literal_eval, re.findall(r"setdefault(\(.*\))", text))
        }
    return {}
