"""GPU memory: who holds it, and what the allocator's flags do in the installed release."""

import contextlib
from collections.abc import Iterator, Mapping

from paddlemate.knowledge.allocator import allocator_flags
from paddlemate.model.findings import Finding, Severity
from paddlemate.model.machine import Card
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, say
from paddlemate.model.versions import dotted
from paddlemate.model.visibility import visible_cards

_DEFAULT_FRACTION = {"linux": 0.92, "windows": 0.5}
_SMALL_CARD_MIB = 2560
_SHORT_SHARE = 0.25


def gpu_memory(snapshot: Snapshot) -> Iterator[Finding]:
    framework = next((found for found in snapshot.frameworks if found.name == "paddle"), None)
    if framework is None:
        return
    host, release, flags = snapshot.host, dotted(framework.version), snapshot.inspection.allocator_flags
    table = allocator_flags()
    settings = {
        table[name].role: value for name, value in flags.items() if release >= dotted(table[name].since)
    }
    strategy = settings.get("strategy") or (
        "auto_growth" if release >= (2,) else "" if release >= (1, 7) else "reserve"
    )
    reserves = strategy not in ("auto_growth", "")
    fraction = _number(settings.get("fraction"), _DEFAULT_FRACTION[host.os])
    visible = visible_cards(host.driver.cards, host.cuda_visible_devices) if framework.device == "gpu" else []
    sizes = {
        card: (card.memory_mib, card.free_mib)
        for card in visible
        if card.memory_mib and card.free_mib is not None
    }

    def reserved(total: int) -> float:
        return (_number(settings.get("initial"), 0) or fraction * total) if reserves else 0

    overbooked = [(total, free) for total, free in sizes.values() if reserved(total) > free]
    short = overbooked or any(
        free < _SHORT_SHARE * total or total <= _SMALL_CARD_MIB for total, free in sizes.values()
    )
    if not (short or flags or any(card.processes for card in sizes)):
        return
    evidence = [text for card in sizes for text in _use_of(card)]
    if overbooked:
        evidence.append(
            say("evidence.reserves", release=framework.version, size=round(reserved(overbooked[0][0])))
        )
    evidence += _meaning_of(flags, settings, strategy, framework.version)

    room = min((free / total for total, free in sizes.values()), default=0.5)
    has_cap = release >= dotted(table["FLAGS_gpu_memory_limit_mb"].since)
    command = ""
    if has_cap and ("fraction" in settings or short) and "limit" not in settings:
        smallest = min((total for total, _ in sizes.values()), default=4096)
        limit = round(smallest * min(fraction if "fraction" in settings else 1, room)) or 1
        command = f"export FLAGS_allocator_strategy=auto_growth FLAGS_gpu_memory_limit_mb={limit}"
    elif overbooked:
        lower = f"export FLAGS_fraction_of_gpu_memory_to_use={max(room * 0.8, 0.01):.2f}"
        command = ("unset FLAGS_initial_gpu_memory_in_mb; " if "initial" in settings else "") + lower
    yield Finding(
        "gpu-out-of-memory" if short else "gpu-memory",
        Severity.WARNING if short else Severity.INFO,
        tuple(evidence),
        say("next.memory-cap" if has_cap else "next.memory-no-cap"),
        command,
    )


def _use_of(card: Card) -> Iterator[Message]:
    yield say("evidence.memory", card=card.label, total=card.memory_mib or 0, free=card.free_mib or 0)
    for holder in card.processes:
        memory = say("unknown") if holder.memory_mib is None else f"{holder.memory_mib} MiB"
        yield say("evidence.holder", name=holder.name or say("unknown"), pid=holder.pid, memory=memory)


def _meaning_of(
    flags: Mapping[str, str], settings: Mapping[str, str], strategy: str, release: str
) -> Iterator[Message]:
    for name, value in flags.items():
        flag = allocator_flags()[name]
        key = flag.role
        if key not in settings:
            key = "too-new"
        elif key == "strategy":
            key = "on-demand" if value == "auto_growth" else "in-blocks"
        elif _number(value, -1) < 0 or (key == "fraction" and _number(value, -1) > 1):
            key = "invalid"
        elif key != "fraction" and not _number(value, 0):
            key = "off"
        elif key == "fraction" and _number(settings.get("initial"), 0):
            key = "overridden"
        elif key in ("fraction", "initial", "later") and strategy == "auto_growth":
            key = "no-cap"
        yield say(f"flag.{key}", setting=f"{name}={value}", since=flag.since, release=release)


def _number(text: str | None, otherwise: float) -> float:
    with contextlib.suppress(ValueError):
        if abs(number := float(text or "")) < 10**9:
            return number
    return otherwise
