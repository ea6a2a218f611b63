"""Past the limits in docs/limits.md, and files as people type them."""

import json
import shutil
import zipfile

import pytest

from support import FIXTURES
from support.cli import in_process

INSTALL = ["install", "--new", "env", "--dry-run"]
FILES = {
    "machine": ("work/given", ["recommend", "--machine", "given"], "8 MiB"),
    "kit": ("work/kit/kit.json", [*INSTALL, "--kit", "kit"], "8 MiB"),
    "settings": ("state/settings.json", ["settings"], "64 KiB"),
    "tables": ("work/given", ["settings", "--tables", "given"], "1 MiB"),
    "journal": ("state/journal/000001-c0de/change.json", ["history"], "64 MiB"),
    "pip": ("work/pip.conf", INSTALL, "64 KiB"),
    "conda": (".condarc", INSTALL, "64 KiB"),
}


def answer(home, kind, write):
    name, arguments, _ = FILES[kind]
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    with (home / name).open("wb") as file:
        write(file)
    with pytest.MonkeyPatch.context() as patch:
        if kind == "pip":
            patch.setenv("PIP_CONFIG_FILE", "pip.conf")
        result = in_process(*arguments)
    assert result.code == (0 if kind == "journal" else 2)
    return result["problems"][0] if kind == "journal" else result["error"]["message"]


@pytest.mark.parametrize("kind", FILES)
def test_a_file_of_a_terabyte_is_refused_by_its_limit(home, kind):
    assert FILES[kind][2] in answer(home, kind, lambda file: file.truncate(2**40))


@pytest.mark.parametrize("kind", ["machine", "kit", "settings", "tables", "journal"])
def test_nesting_past_the_limit_is_refused(home, kind):
    nested = (b"a = " if kind == "tables" else b"") + b"[" * 20_000 + b"]" * 20_000
    assert "100 levels" in answer(home, kind, lambda file: file.write(nested))


def test_a_nested_record_in_a_bundle_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as archive:
        archive.writestr("manifest.json", "[" * 101 + "]" * 101)
    assert "100 levels" in in_process("doctor", "--from", tmp_path / "bundle.zip")["error"]["message"]


CLEAN = '{"format": 1, "language": "en", "mirror": "https://a.example/simple", "proxy": null}'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(", ", ",\r\n").replace('"en"', '" English "').replace("null", '""').encode(),
        CLEAN.replace('"format": 1, ', "")
        .replace("language", "Language")
        .replace('"en"', '"en_US"')
        .encode(),
    ],
)
def test_settings_are_read_however_they_were_typed(home, content):
    (home / "state/settings.json").write_text(CLEAN)
    clean = in_process("settings").data
    (home / "state/settings.json").write_bytes(content)

    assert in_process("settings").data == clean
    assert "a.example" in json.dumps(clean)


@pytest.mark.parametrize("folder", ["D:\\new", "D:\\cache"])
def test_a_windows_path_typed_into_the_settings_is_explained(home, folder):
    (home / "state/settings.json").write_text(f'{{"cache": "{folder}"}}')
    assert "backslash" in in_process("settings")["error"]["message"]


def test_loaded_compatibility_data_of_format_1_is_used(home):
    shutil.copy(FIXTURES / "tables-1.toml", home / "state/tables/mirrors.toml")
    assert "campus" in json.dumps(in_process("settings").data)
