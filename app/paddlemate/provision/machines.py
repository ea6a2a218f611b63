from paddlemate.environments import lookup
from paddlemate.environments.facts import inspect_environment
from paddlemate.machine.host import read_host
from paddlemate.machine.machine_file import read_machine_file
from paddlemate.model.events import Monitor
from paddlemate.model.machine import DescribedMachine
from paddlemate.model.snapshot import Snapshot
from paddlemate.report import archive


def described_machine(path: str) -> DescribedMachine:
    """From a machine file or a bundle."""
    if archive.is_zip(path):
        return DescribedMachine(archive.read_bundle(path).diagnosis.snapshot.machine)
    return read_machine_file(path)


def machine_to_judge(machine_file: str | None, env: str | None, monitor: Monitor) -> DescribedMachine:
    """Without a file, this machine with the Python of that environment, or of the default one."""
    if machine_file is not None:
        return described_machine(machine_file)
    environment = lookup.default_environment() if env is None else lookup.named_environment(env)
    facts = inspect_environment(environment, monitor) if environment else None
    return DescribedMachine(Snapshot(read_host(monitor), facts).machine)
