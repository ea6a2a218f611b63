"""Starting to use an environment. None of it needs conda."""

import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from paddlemate.knowledge.tables import load
from paddlemate.model.environment import Environment
from paddlemate.model.errors import Failure
from paddlemate.model.events import Monitor
from paddlemate.model.text import Message, say
from paddlemate.system import folders, process


class Hint(Struct, frozen=True):
    title: Message
    text: str  # to copy


def hints(environment: Environment) -> list[Hint]:
    python = shlex.quote(environment.executable)
    found = [
        Hint(say("use.script"), f"{python} my_program.py"),
        Hint(say("use.jupyter"), f"{python} -m pip install notebook && {python} -m notebook"),
        Hint(say("use.editor"), environment.executable),
    ]
    if environment.is_virtual:
        found.insert(
            0, Hint(say("use.activate"), f"source {shlex.quote(environment.path + '/bin/activate')}")
        )
    elif environment.kind == "conda":
        found.insert(0, Hint(say("use.conda-activate"), f"conda activate {shlex.quote(environment.path)}"))
    return found


def undo_command(prefix: str) -> str:
    return shlex.join(["paddlemate", "undo", "--env", prefix])


def repair_command(prefix: str, only: Iterable[str]) -> str:
    flags = (word for id in dict.fromkeys(only) for word in ("--only", id))
    return shlex.join(["paddlemate", "repair", "--env", prefix, *flags])


def open_terminal(environment: Environment) -> None:
    variables = process.user_environment()
    start_up = folders.resources() / "target/terminal.bash"
    # Through `env`, since some terminals run commands from a server that has not our variables.
    shell = ["env", f"PADDLEMATE_PREFIX={environment.path}", "bash", "--rcfile", str(start_up), "-i"]
    for name, arguments in load("terminals.toml", dict[str, list[str]]).items():
        if program := shutil.which(name, path=variables.get("PATH", "")):
            process.start_detached([program, *arguments, *shell], env=variables, cwd=Path.home())
            return
    raise Failure("no-terminal", say("error.no-terminal"))


def example_path() -> Path:
    return folders.resources() / "target/example.py"


def run_example(environment: Environment, monitor: Monitor) -> str:
    command = [environment.executable, "-B", str(example_path())]
    finished = process.run(command, timeout=300, monitor=monitor)
    if finished.code != 0:
        raise Failure("example-failed", say("error.example", ending=finished.ending), finished.output)
    return finished.stdout
