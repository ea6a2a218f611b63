"""The examples in --help."""

import re
import shlex

import pytest

from paddlemate.cli import arguments
from paddlemate.i18n import Translator, templates


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_command_has_examples_that_it_accepts(language, capsys):
    t, words = Translator(language), templates(language)
    for command in (key.rpartition(".")[2] for key in words if key.startswith("help.command.")):
        with pytest.raises(SystemExit):
            arguments.parse([command, "--help"], t)
        examples = re.findall(r"^  paddlemate (.+)", capsys.readouterr().out, re.MULTILINE)
        assert {arguments.parse(shlex.split(line, comments=True), t).command for line in examples} == {
            command
        }
