"""`doctor --from` shows what the user saw, and what today's checks make of the same facts."""

import json
import zipfile

from support import FIXTURES
from support.cli import paddlemate
from support.environments import site
from support.frameworks import environment_with, module_wheel, paddle_wheel, torch_wheel


def rewritten(bundle, name, content):
    with zipfile.ZipFile(bundle) as archive:
        files = {each: archive.read(each) for each in archive.namelist()} | {name: json.dumps(content)}
    with zipfile.ZipFile(bundle, "w") as archive:
        for each, text in files.items():
            archive.writestr(each, text)
    return bundle


def ids(findings):
    return [finding["id"] for finding in findings]


def test_what_an_older_release_missed_is_found_in_its_facts(numpy_env, tmp_path):
    broken = module_wheel("tool", "1.0", "from base import new", ["base>=2"])
    environment_with(numpy_env, paddle_wheel(), torch_wheel("2.8.0+cpu"), broken, module_wheel("base", "1.0"))
    (site(numpy_env) / "left-over.pth").write_text("import gone\n")
    seen = paddlemate("doctor", "--env", numpy_env)
    paddlemate("bundle", "--env", numpy_env, "-o", tmp_path / "bundle.zip")
    blind = rewritten(tmp_path / "bundle.zip", "findings.json", {"findings": [], "logs": {}})

    replayed = paddlemate("doctor", "--from", blind)

    assert (replayed.code, replayed.ids) == (0, [])
    assert {"verification-failed", "dependency-conflict", "start-up-file-fails"} <= set(seen.ids)
    assert ids(replayed["rejudged"]) == seen.ids


def test_a_bundle_of_the_first_release_is_judged_again():
    replayed = paddlemate("doctor", "--from", FIXTURES / "87f4962/bundle.zip")

    assert ids(replayed["rejudged"]) == replayed.ids


def test_facts_that_cannot_be_read_do_not_hide_what_the_user_saw(tmp_path):
    (tmp_path / "bundle.zip").write_bytes((FIXTURES / "87f4962/bundle.zip").read_bytes())

    replayed = paddlemate(
        "doctor", "--from", rewritten(tmp_path / "bundle.zip", "inspection.json", {"needs": 1})
    )

    assert (replayed.errors[0], "probe-failed" in ids(replayed["rejudged"])) == ("dependency-missing", True)
