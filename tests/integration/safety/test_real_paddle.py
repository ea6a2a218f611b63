"""kill -9 of the whole process group, at timed points of work on real Paddle."""

import contextlib
import os
import shutil
import signal
import subprocess
import time

import pytest

from support.cli import COMMAND, paddlemate, run
from support.environments import fingerprint, site

pytestmark = pytest.mark.slow
POINTS = 12


def run_until(arguments, has_begun, seconds=None):
    """Kills it that long after it has begun to change things. Returns how long it ran from then."""
    with subprocess.Popen([*COMMAND, *arguments, "--yes"], start_new_session=True) as process:
        while not has_begun():
            assert process.poll() is None
            time.sleep(0.002)
        began = time.monotonic()
        if seconds is None:
            while has_begun() and process.poll() is None:
                time.sleep(0.002)
            return time.monotonic() - began
        time.sleep(seconds)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    return seconds


@pytest.mark.parametrize("work", ["install", "repair", "undo"])
def test_killed_at_timed_points_it_is_undone_without_a_network(paddle_env, home, work):
    offline = [] if run(["unshare", "-rn", "true"]).returncode else ["unshare", "-rn"]
    change = ["install", "paddle==2.6.2", "--env", str(paddle_env)]
    if work == "repair":
        shutil.rmtree(site(paddle_env) / "paddle/nn")
    arguments = change if work == "install" else [work, "--env", str(paddle_env)]
    before, interruptions, duration = fingerprint(paddle_env), 0, None

    def is_under_way():
        texts = (path.read_text() for path in home.glob("state/journal/*/change.json"))
        return any('"started"' in text or '"undoing"' in text for text in texts)

    for point in range(-1, POINTS):
        if work == "undo":
            assert paddlemate(*change, "--yes").code == 0
        elapsed = run_until(arguments, is_under_way, duration and duration * point / POINTS)
        duration = duration or elapsed
        interruptions += len(paddlemate("history")["interrupted"])

        assert paddlemate("undo", "--env", paddle_env, "--yes", through=offline).code == 0
        assert fingerprint(paddle_env) == before, point
    print(f"{work}: {interruptions} of {POINTS} kills found it unfinished")
    assert interruptions >= POINTS / 3
