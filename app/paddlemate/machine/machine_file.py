"""Reads a machine file: written by `doctor --json`, or typed by hand."""

import json
import re
from pathlib import Path
from typing import Any

from paddlemate.knowledge import nvidia
from paddlemate.model.errors import BadInput
from paddlemate.model.machine import DescribedMachine, Gpu, Machine, canonical_arch
from paddlemate.model.text import say
from paddlemate.model.versions import dotted, major_minor
from paddlemate.system import documents, encoding, folders
from paddlemate.system.documents import Malformed

_LARGEST_FILE = 8 * documents.MIB
_MOST_CARDS = 256
_YES_AND_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_machine_file(path: str) -> DescribedMachine:
    try:
        return _describe(_load(folders.absolute(path)))
    except Malformed as error:
        raise BadInput(
            "bad-machine-file", say("error.machine-file", path=path, problem=error.problem)
        ) from None


def _load(path: Path) -> object:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise Malformed("machine-file.unreadable", reason=error.strerror or "") from None
    documents.require_size(len(content), _LARGEST_FILE)
    text = encoding.decode(content, encoding.COMMON_CODE_PAGES)
    # Numbers stay as typed: as floats, 3.10 and 3.1 would be one.
    return documents.parse_json(
        text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_fields
    )


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A blank value is the same as one left out."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        key, value = (
            re.sub(r"[ -]", "_", name.strip().lower()),
            value.strip() if isinstance(value, str) else value,
        )
        if value not in (None, "") and fields.setdefault(key, value) != value:
            raise Malformed("machine-file.twice", field=name)
    return fields


def _describe(document: object) -> DescribedMachine:
    fields = document.get("machine", document) if isinstance(document, dict) else None
    if not isinstance(fields, dict):
        raise Malformed("machine-file.not-object")
    for name in ("os", "python"):
        if name not in fields:
            raise Malformed("machine-file.missing", field=name)
    cards = fields.get("gpus", [])
    if not isinstance(cards, list):
        raise _wrong("gpus", cards, '[{"name": "GeForce RTX 3060"}]')
    if len(cards) > _MOST_CARDS:
        raise Malformed("machine-file.too-many-cards", count=len(cards), limit=_MOST_CARDS)
    machine = Machine(
        os=_os(fields["os"]),
        arch=_arch(fields.get("arch", "x86_64")),
        python=_python(fields["python"]),
        avx=_flag(fields, "avx"),
        glibc="none" if fields.get("glibc") == "none" else _glibc(fields),
        driver=_driver(fields),
        gpus=tuple(map(_gpu, cards)),
        wsl=bool(_flag(fields, "wsl")),
    )
    notes = [say("assumed.arch")] if "arch" not in fields else []
    if "gpus" not in fields:
        notes.append(say("assumed.no-gpu"))
    if unknown := sorted(fields.keys() - set(Machine.__struct_fields__)):
        notes.append(say("assumed.ignored", fields=unknown))
    return DescribedMachine(machine, tuple(notes))


def _wrong(field: str, value: object, example: str) -> Malformed:
    shown = json.dumps(value, ensure_ascii=False)[:60]
    return Malformed("document.wrong", field=field, value=shown, example=example)


def _matching(fields: dict[str, Any], field: str, pattern: str, example: str) -> str | None:
    value = fields.get(field)
    if value is not None and not (isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII)):
        raise _wrong(field, value, example)
    return value


def _os(value: object) -> str:
    name = str(value).lower()
    if re.fullmatch(r"win(dows)?\s*\d*", name):
        return "windows"
    if name != "linux":
        raise _wrong("os", value, '"linux", "windows"')
    return name


def _arch(value: object) -> str:
    arch = canonical_arch(str(value))
    if arch is None:
        raise _wrong("arch", value, '"x86_64", "x86", "aarch64"')
    return arch


def _python(value: object) -> str:
    version = _matching({"python": value}, "python", r"[23]\.\d{1,2}(\.\d{1,3}\w*)?", '"3.10"') or ""
    if version == "3.1":
        raise Malformed("machine-file.lost-zero", field="python", value=version)
    return major_minor(version)


def _glibc(fields: dict[str, Any]) -> str | None:
    version = _matching(fields, "glibc", r"2\.\d{1,2}(\.\d{1,4})?", '"2.31"')
    if version in ("2.2", "2.3", "2.4"):
        raise Malformed("machine-file.lost-zero", field="glibc", value=version or "")
    return version


def _driver(fields: dict[str, Any]) -> str | None:
    version = _matching(fields, "driver", r"\d{3}(\.\d{1,3}){0,2}|\d{1,2}\.\d{1,2}\.1\d\.\d{1,4}", '"536.23"')
    if version and len(parts := dotted(version)) == 4:
        # Device Manager shows NVIDIA's 536.23 as 31.0.15.3623.
        whole, hundredths = divmod((parts[2] - 10) * 10000 + parts[3], 100)
        return f"{whole}.{hundredths:02d}"
    return version


def _flag(fields: dict[str, Any], field: str) -> bool | None:
    if field not in fields:
        return None
    if (answer := _YES_AND_NO.get(str(fields[field]).lower())) is None:
        raise _wrong(field, fields[field], "true, false")
    return answer


def _gpu(entry: object) -> Gpu:
    fields = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(fields, dict) or not fields.keys() & {"name", "compute_capability"}:
        raise _wrong("gpus", entry, '[{"name": "GeForce RTX 3060"}]')
    name = fields.get("name", "NVIDIA GPU")
    if not isinstance(name, str):
        raise _wrong("name", name, '"GeForce RTX 3060"')
    capability = _matching(fields, "compute_capability", r"([1-9]|1\d)(\.\d)?|[2-9]\d\.\d", '"8.6"')
    if capability and "." not in capability:
        capability += ".0"
    memory = _matching(fields, "memory_mib", r"\d{1,9}(\.0+)?", "12288")
    return Gpu(name, capability or nvidia.capability_of_name(name), dotted(memory)[0] if memory else None)
