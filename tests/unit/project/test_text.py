import ast
import re
import runpy
import string

from paddlemate.i18n import templates
from paddlemate.knowledge.findings import known_ids
from support import ROOT
from support.cli import COMMAND, paddlemate, run


def names_in(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def test_both_languages_have_the_same_keys_and_names():
    english, chinese = (
        {key: names_in(text) for key, text in templates(code).items()} for code in ("en", "zh")
    )
    assert english == chinese


def test_every_message_in_the_source_has_words_and_its_values():
    english, problems = templates("en"), []
    for path in (ROOT / "app").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if not (isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant)):
                continue
            function, key = ast.unparse(node.func).rpartition(".")[2], node.args[0].value
            given = {keyword.arg for keyword in node.keywords}
            if function == "Finding":
                problems += [key] if f"finding.{key}.advice" not in english else []
            elif function in ("say", "t", "_t") and (key not in english or names_in(english[key]) - given):
                problems.append(key)
    assert problems == []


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


def test_target_scripts_have_python_3_6_syntax():
    scripts = list((ROOT / "resources/target").glob("*.py"))
    assert all(ast.parse(path.read_text(), feature_version=(3, 6)) for path in scripts)
    assert scripts


def test_bad_usage_is_one_json_object():
    assert paddlemate("instal").failure == (2, "bad-usage")


def test_the_list_of_findings_is_generated_from_the_products_text():
    generated = runpy.run_path(str(ROOT / "docs/generate_findings.py"))["page"]()

    assert (ROOT / "docs/findings.md").read_text() == generated
    assert {key.split(".")[1] for key in templates("en") if key.startswith("finding.")} == set(known_ids())
