"""Wheels and indexes that are not as they should be."""

import hashlib

import pytest

from support.cli import paddlemate
from support.environments import fingerprint, site
from support.fakes import cpu_wheel, replace_paddle

INSTALL = ["install", "paddle==3.2.2", "--device", "cpu", "--yes", "--env"]


@pytest.mark.parametrize(
    "member", ["../../../../escaped.py", "{outside}/escaped.py", "paddlepaddle-3.2.2.data/data/.paddlemate/a"]
)
def test_a_wheel_that_leads_outside_is_refused(older_env, small_index, member):
    replace_paddle(small_index, {member.format(outside=older_env.parent): ""})
    before = fingerprint(older_env.parent)

    assert paddlemate(*INSTALL, older_env).failure == (1, "unsafe-path")
    assert fingerprint(older_env.parent) == before


def test_a_wheel_is_not_written_through_a_link_that_leads_outside(older_env, small_index):
    (older_env.parent / "my work").mkdir()
    (site(older_env) / "mine").symlink_to(older_env.parent / "my work")
    replace_paddle(small_index, {"mine/thesis.py": ""})
    before = fingerprint(older_env.parent)

    assert paddlemate(*INSTALL, older_env).failure == (1, "unsafe-path")
    assert fingerprint(older_env.parent) == before


@pytest.mark.parametrize(("kind", "is_right"), [("md5", True), ("md5", False), ("sha512", True), ("", True)])
def test_an_index_may_give_another_hash_or_none(older_env, small_index, kind, is_right):
    filename, content = cpu_wheel("3.2.2")
    digest = kind and f"#{kind}={hashlib.new(kind, content if is_right else b'other').hexdigest()}"
    small_index.pages[f"/files/simple/{filename}"] = content
    link = f'<a href="/files/simple/{filename}{digest}">{filename}</a>'
    small_index.pages["/simple/paddlepaddle/"] = link.encode()

    result = paddlemate(*INSTALL, older_env)

    assert (result["changed"], result.failure[1]) == (is_right, None if is_right else "hash-mismatch")
