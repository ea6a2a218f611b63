"""The command as it looks on a terminal, and in a pipe."""

import contextlib
import os
import pty
import re
import subprocess
import termios

from paddlemate.cli.cells import width
from support.cli import COMMAND, paddlemate, run
from support.environments import venv
from support.fakes import cpu_wheel
from support.index import only_index, wheel

COLOUR = re.compile(r"\x1b\[\d+m")


def on_a_terminal(*words, **variables):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 40))
    variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    shown = b""
    with subprocess.Popen([*COMMAND, *words], stdout=terminal, stderr=terminal, env=variables):
        os.close(terminal)
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_colour_is_for_a_terminal_that_wants_it():
    assert COLOUR.search(on_a_terminal("recommend"))
    assert not COLOUR.search(on_a_terminal("recommend", NO_COLOR="1"))
    assert "\x1b" not in on_a_terminal("recommend", TERM="dumb")


def test_a_progress_bar_fits_a_terminal_and_never_reaches_a_pipe(index, monkeypatch, tmp_path):
    index.publish("simple", *cpu_wheel("3.2.2", {"paddle/data": os.urandom(2**21)}))
    for name in ("numpy", "setuptools"):
        index.publish("simple", *wheel(name, "1.26", {}))
    only_index(monkeypatch, f"{index.url}/simple")
    index.seconds_per_chunk = 0.03

    def install(name):
        monkeypatch.setenv("PADDLEMATE_HOME", str(tmp_path / f"state of {name}"))
        return ["install", "paddle==3.2.2", "--env", venv(tmp_path / name), "--yes", "--lang", "zh"]

    frames = re.findall(r"\r\x1b\[K([^\r\n]*)(?=\r\x1b)", on_a_terminal(*install("one")))
    piped = subprocess.run([*COMMAND, *install("two")], capture_output=True)

    assert any(re.match(r"\[#+ +\]", frame) for frame in frames)
    assert max(map(width, frames)) < 40
    assert not re.search(rb"[\r\x1b]|\[#", piped.stdout + piped.stderr)


def test_help_and_usage_errors_speak_chinese():
    shown = run([*COMMAND, "install", "--help", "--lang", "zh"], COLUMNS=80).stdout

    assert not re.search("usage|options|arguments|show this", shown)
    assert max(width(line) for line in shown.splitlines() if "paddlemate" not in line) <= 80
    assert "必须指定" in paddlemate("install", "--lang", "zh")["error"]["message"]
