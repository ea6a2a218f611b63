"""Refused before any environment or index is needed."""

import pytest

from support.cli import in_process
from support.environments import fingerprint


@pytest.mark.parametrize(
    ("arguments", "failure"),
    [
        (["--env", "papers"], (2, "not-an-environment")),
        (["--env", "absent"], (2, "not-an-environment")),
        (["--env", ""], (2, "bad-usage")),
        (["--new", "papers"], (2, "folder-not-empty")),
        (["--new", "papers/thesis.txt"], (2, "bad-folder")),
        (["--new", "a:b"], (2, "bad-folder")),
        (["--new", "/usr/lib/paddle"], (2, "bad-folder")),
        (["--new", "env", "--env", "papers"], (2, "bad-usage")),
        (["--new", "env", "paddle==9.9"], (2, "no-matching-wheel")),
        (["--new", "env", "--python", "3.5"], (2, "python-too-old")),
        (["--new", "env", "--python", "three"], (2, "bad-usage")),
        (["--new", "env", "--python", "3.14"], (1, "no-matching-wheel")),
        (["--new", "env", "--device", "gpu"], (1, "no-gpu-build")),
        (["--new", "env", "--with=--index-url=x"], (2, "bad-spec")),
        (["--new", "env", "--index-url", "mirror"], (2, "bad-usage")),
        (["--new", "env", "--machine", "papers/thesis.txt"], (2, "bad-machine-file")),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(tmp_path, monkeypatch, arguments, failure):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/thesis.txt").write_text("years of work")
    before = fingerprint(tmp_path)

    assert in_process("install", *arguments, "--yes").failure == failure
    assert fingerprint(tmp_path) == before
