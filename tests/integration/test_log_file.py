import logging
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from paddlemate.system import WINDOWS, log_file, process
from support.cli import COMMAND, paddlemate, run
from support.environments import fingerprint, venv
from support.faults import run_with_fault

decisions = logging.getLogger("paddlemate.planning.example")


def logs():
    return sorted(Path(os.environ["PADDLEMATE_HOME"], "logs").iterdir())


def bundled(*arguments):
    assert paddlemate("bundle", *arguments, "-o", "b.zip").code == 0
    with zipfile.ZipFile("b.zip") as archive:
        return archive.read("paddlemate.log").decode()


@pytest.fixture(autouse=True)
def own_state(home, monkeypatch):
    """On Windows the tests share one state."""
    if WINDOWS:
        monkeypatch.setenv("PADDLEMATE_HOME", str(home / "state"))


def test_a_failure_names_a_log_with_the_command_programs_and_requests(index, tmp_path):
    prefix, private = venv(tmp_path / "env"), index.url.replace("://", "://wang:s3cret@")
    sources = ("--index-url", f"{private}/Zq81xTk0PfLm/simple", "--vendor-url", index.url)

    result = paddlemate("install", "--env", prefix, "--device", "cpu", *sources, "--yes")

    text = Path(result["log"]).read_text("utf-8")
    assert "command: paddlemate install --env" in text
    assert re.search(rf"exit code 0 after [\d.]+ s: \"?{re.escape(str(prefix))}", text)
    assert re.search(rf"GET {index.url}/\*\*\*/simple/\S+ -> 404", text)
    assert "activity." in text
    assert f"failed: {result['error']['id']}" in text
    assert text.endswith("exit code 1\n")
    assert not re.search("s3cret|Zq81", text)


@pytest.mark.parametrize(("language", "words"), [("en", "Log file: "), ("zh", "日志文件：")])
def test_the_text_of_a_failure_names_the_log(language, words):
    said = run([*COMMAND, "doctor", "--env", "absent", "--lang", language], PYTHONUTF8=1).stderr
    assert str(logs()[0]) in said
    assert WINDOWS or words in said


@pytest.mark.parametrize(
    "line",
    [
        "https://wang:hunter2@h.example/simple",
        "https://wang:p/a@ss hunter2@h.example/simple",
        "https://hunter2@h.example/simple",
        "--proxy wang:hunter2@h.example:3128",
        "https://h.example/a.whl?X-Amz-Signature=hunter2",
        "https://h.example/t/hunter2/channel",
        "https://h.example/9hunter2Xk4/simple",
        "train.py --hf-token hunter2",
        'train.py --password "a hunter2"',
        "train.py --api_key=hunter2",
        "DB_PASS=hunter2 python train.py",
        '{"token": "hunter2"}',
        "Authorization: Basic hunter2",
        "login hf_hunter2abcdefghijklmn",
        "login from-variable-hunter2",
    ],
)
def test_secrets_do_not_reach_the_disk(line, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "from-variable-hunter2")
    with log_file.recording():
        decisions.info("chose %s", line)
    text = logs()[0].read_text()
    assert ("planning.example: chose" in text, "hunter2" in text) == (True, False)


def test_ordinary_addresses_stay_readable():
    line = (
        "http://h.example:81/simple/nvidia-cudnn-cu12/ https://h.example/cu118/a_b-3.2.2-cp311-win_amd64.whl"
    )
    with log_file.recording():
        decisions.info(line)
    assert line in logs()[0].read_text()


def test_a_program_that_times_out_or_cannot_start_is_logged():
    with log_file.recording():
        process.run([sys.executable, "-c", "import time; time.sleep(60)"], timeout=0.1)
        with pytest.raises(FileNotFoundError):
            process.run(["absent-program"], timeout=1)
    assert re.search("timed out after.*FileNotFoundError after", logs()[0].read_text(), re.DOTALL)


def test_runs_at_once_keep_their_own_files_and_remove_the_oldest(home):
    (folder := home / "state/logs").mkdir(parents=True)
    for name in ("notes.txt", *(f"20200101-000000-{1000 + n}.log" for n in range(log_file.KEPT_FILES + 20))):
        (folder / name).touch()

    children = [subprocess.Popen([*COMMAND, "history"], stdout=subprocess.DEVNULL) for _ in range(3)]

    assert [child.wait() for child in children] == [0, 0, 0]
    assert [path.read_text().count("exit code 0") for path in logs()[-4:]] == [1, 1, 1, 0]
    assert len(logs()) <= log_file.KEPT_FILES + 3
    assert not (folder / "20200101-000000-1000.log").exists()


def test_a_long_run_keeps_its_newest_records():
    with log_file.recording():
        for number in range(300):
            decisions.info("%s step %d", "word " * 1000, number)
    assert [path.stat().st_size < log_file.LARGEST_FILE + 100 for path in logs()] == [True, True]
    assert logs()[0].read_text().endswith("step 299\n")


def test_a_state_folder_that_cannot_be_written_fails_nothing(tmp_path):
    (tmp_path / "file").touch()
    state = {"PADDLEMATE_HOME": tmp_path / "file/state"}

    listed, failed = paddlemate("history", **state), paddlemate("doctor", "--env", "absent", **state)

    assert (listed.code, listed.stderr) == (0, "")
    assert (failed.failure, failed["log"]) == ((2, "not-an-environment"), None)


@pytest.mark.skipif(WINDOWS, reason="needs ulimit")
def test_a_disk_that_takes_no_more_fails_nothing():
    full = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh"]
    result = paddlemate("undo", "--env", "", through=full)
    assert (result.code, result["log"], result.stderr) == (2, None, "")


def test_a_quick_look_changes_nothing_and_loads_no_redactor(tmp_path):
    before = fingerprint(prefix := venv(tmp_path / "env"))
    imports = run([sys.executable, "-X", "importtime", *COMMAND[1:], "doctor", "--quick", "--env", prefix])
    assert ("log_secrets" in imports.stderr, "paddlemate.report" in imports.stderr) == (True, False)
    assert fingerprint(prefix) == before


def test_a_bundle_has_the_redacted_log_of_its_own_environment_only(tmp_path, monkeypatch):
    monkeypatch.setenv("USER", "wangfang")
    prefix = venv(tmp_path / "env")
    paddlemate("undo", "--env", prefix, "--dry-run")
    paddlemate("explain", "wangfang.log", "--env", prefix)
    paddlemate("history", "--env", venv(prefix / "envs/secret-project"))
    paddlemate("doctor", "--env", "secret-name")
    paddlemate("install", "no-framework", "--new", tmp_path / "never-made")

    own, unnamed = bundled("--env", prefix), bundled()

    assert re.findall(r"command: paddlemate (\w+)", own) == ["undo", "explain", "bundle"]
    assert not re.search("secret-|never-made|wangfang", own)
    assert sys.prefix not in own
    assert ("never-made" in unnamed, "secret-" in unnamed) == (True, False)


def test_a_command_about_the_active_environment_is_in_its_bundle(tmp_path):
    prefix = venv(tmp_path / "env")
    paddlemate("doctor", "--quick", VIRTUAL_ENV=prefix)
    paddlemate("undo", "--dry-run", VIRTUAL_ENV=prefix)
    assert re.findall(r"command: paddlemate (\w+)", bundled("--env", prefix)) == ["doctor", "undo", "bundle"]


def test_a_bundle_leaves_out_late_records_of_the_wizards_other_environment(tmp_path):
    prefix, other = venv(tmp_path / "env"), tmp_path / "env-secret"
    with log_file.recording():
        for place in (other, prefix):
            log_file.note_command("wizard")
            log_file.note_environment(place)
        decisions.info("ended in %s", other)
        decisions.info("kept for %s", prefix)

    text = bundled("--env", prefix)

    assert ("kept for" in text, "env-secret" in text) == (True, False)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_wizards_failure_page_names_the_log(qtbot, tmp_path, language):
    from paddlemate.gui.flows.bundle.flow import BundleFlow
    from support.wizard import Wizard

    with log_file.recording():
        wizard = Wizard(qtbot, language)
        BundleFlow(wizard.window, lambda: None).open(str(tmp_path / "absent.zip"))
        assert wizard.settle() == "failure"

    assert str(logs()[0]) in wizard.text
    assert re.search(
        r"wizard \S+BundleFlow.open.*failed: bad-bundle", logs()[0].read_text("utf-8"), re.DOTALL
    )


@pytest.mark.skipif(WINDOWS, reason="needs fork")
def test_writing_a_record_is_no_step_for_the_fault_tests():
    with log_file.recording():
        assert run_with_fault(lambda: decisions.info("chose"), "kill", 1) is None
    assert "chose" in logs()[0].read_text()
