import ast
import runpy
import string

from paddlemate.i18n import templates
from paddlemate.knowledge.findings import known_ids
from support import ROOT
from support.cli import in_process


def names_in(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def test_both_languages_have_the_same_keys_and_names():
    english, chinese = (
        {key: names_in(text) for key, text in templates(code).items()} for code in ("en", "zh")
    )
    assert english == chinese


def test_target_scripts_have_python_3_6_syntax():
    scripts = list((ROOT / "resources/target").glob("*.py"))
    assert all(ast.parse(path.read_text(), feature_version=(3, 6)) for path in scripts)
    assert scripts


def test_bad_usage_is_one_json_object():
    assert in_process("instal").failure == (2, "bad-usage")


def test_the_list_of_findings_is_generated_from_the_products_text():
    generated = runpy.run_path(str(ROOT / "docs/generate_findings.py"))["page"]()

    assert (ROOT / "docs/findings.md").read_text() == generated
    assert {key.split(".")[1] for key in templates("en") if key.startswith("finding.")} == set(known_ids())
