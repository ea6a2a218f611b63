"""The language and the encoding that the real process picks."""

import re

from support.cli import COMMAND, paddlemate, run


def test_the_language_follows_the_system_unless_named():
    def speaks_chinese(*arguments):
        return bool(
            re.search(
                "[一-鿿]", paddlemate("recommend", *arguments, LANG="zh_CN.UTF-8")["build"]["reasons"][0]
            )
        )

    assert speaks_chinese()
    assert not speaks_chinese("--lang", "en")


def test_chinese_on_a_western_stream_does_not_raise():
    finished = run([COMMAND[0], *COMMAND[2:], "doctor", "--quick", "--lang", "zh"], PYTHONIOENCODING="cp1252")
    assert (finished.returncode, "Traceback" in finished.stderr) == (0, False)
