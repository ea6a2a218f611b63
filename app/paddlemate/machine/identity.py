"""Who and where this is, so that it can be kept out of a report."""

import contextlib
import os
import re
import socket
import sys
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from paddlemate.knowledge.privacy import privacy_table
from paddlemate.model.bundle import Identity
from paddlemate.model.machine import GpuProcess, Host


def read_identity(variables: Mapping[str, str]) -> Identity:
    def values(*names: str) -> list[str]:
        return [variables[name] for name in names if variables.get(name)]

    users, homes = (
        values("USER", "USERNAME", "LOGNAME", "SUDO_USER"),
        [str(Path.home()), *values("USERPROFILE")],
    )
    if sys.platform != "win32":
        import pwd

        with contextlib.suppress(KeyError):
            account = pwd.getpwuid(os.getuid())
            users.append(account.pw_name)
            homes.append(account.pw_dir)
    hosts = [socket.gethostname(), *values("HOSTNAME", "COMPUTERNAME", "USERDOMAIN", "USERDNSDOMAIN")]
    is_secret = re.compile(privacy_table().secret_variables, re.IGNORECASE).search
    return Identity(
        users=tuple(dict.fromkeys([*users, *(Path(home).name for home in homes)])),
        hosts=tuple(dict.fromkeys([*hosts, *(host.partition(".")[0] for host in hosts)])),
        homes=tuple(dict.fromkeys(homes)),
        secrets=tuple(
            value for name, value in variables.items() if is_secret(name) and not os.path.isabs(value)
        ),
    )


def allowed_variables(variables: Mapping[str, str]) -> dict[str, str]:
    allowed = re.compile(privacy_table().variables, re.IGNORECASE | re.VERBOSE)
    return {name: variables[name] for name in sorted(variables) if allowed.fullmatch(name)}


def without_others_processes(host: Host) -> Host:
    """Of another user's process on a card, only its memory is left."""

    def shown(holder: GpuProcess) -> GpuProcess:
        return holder if _is_ours(holder.pid) else GpuProcess(None, holder.memory_mib)

    cards = tuple(replace(card, processes=tuple(map(shown, card.processes))) for card in host.driver.cards)
    return replace(host, driver=replace(host.driver, cards=cards))


def _is_ours(pid: int | None) -> bool:
    import psutil

    try:
        return pid is not None and psutil.Process(pid).username() == psutil.Process().username()
    except (psutil.Error, OSError):
        return False
