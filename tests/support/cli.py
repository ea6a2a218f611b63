"""Runs the real command, as a script would."""

import contextlib
import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

from paddlemate.cli import main

COMMAND = [sys.executable, "-I", "-m", "paddlemate"]


@dataclass
class Result:
    code: int
    data: dict
    stderr: str

    def __getitem__(self, field):
        return self.data[field]

    @property
    def ids(self):
        return [finding["id"] for finding in self.data["findings"]]

    @property
    def errors(self):
        return [finding["id"] for finding in self.data["findings"] if finding["severity"] == "error"]

    @property
    def failure(self):
        return self.code, self.data.get("error", {}).get("id")

    @property
    def plan(self):
        return "\n".join(step["summary"] for step in self.data["plan"])

    def finding(self, id):
        return next(finding for finding in self.data["findings"] if finding["id"] == id)

    def evidence(self, id):
        return "\n".join(self.finding(id)["evidence"])


def run(command, cwd=None, **variables):
    return subprocess.run(
        list(map(str, command)),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        stdin=subprocess.DEVNULL,
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in variables.items()}},
        timeout=1500,
    )


def must(command, **options):
    finished = run(command, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout.strip()


def paddlemate(*arguments, through=(), program=COMMAND, **options):
    finished = run([*through, *program, *arguments, "--json"], **options)
    return _result(finished.returncode, finished.stdout, finished.stderr)


def in_process(*arguments):
    """The whole command but its process, which takes longer to start than a unit test takes to run."""
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    try:
        with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
            code = main.run([*map(str, arguments), "--json"], None)
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is not handler:
                signal.signal(number, handler)
    return _result(code, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())


def _result(code, stdout, stderr):
    assert "Traceback (most recent call last)" not in stderr, stderr
    data = json.loads(stdout)
    assert data["schema"] == 1
    assert data.get("error", {}).get("id") != "internal-error", data
    return Result(code, data, stderr)
