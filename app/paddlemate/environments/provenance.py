"""Where a framework's build came from, and which hardware it is for."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from paddlemate.knowledge.accelerators import other_accelerators
from paddlemate.knowledge.frameworks import frameworks
from paddlemate.model.environment import Distribution
from paddlemate.model.text import Message, say
from paddlemate.model.versions import dotted
from paddlemate.system import files, layout
from paddlemate.system.urls import host_of


def owners_by_files(name: str, distributions: Iterable[Distribution]) -> list[Distribution]:
    """Packages that hold the framework under a name that we have never seen."""
    framework = frameworks()[name]
    marks = [f"{framework.module}/{file}" for file in framework.version_files]
    return [
        package
        for package in distributions
        if package.name not in framework.impostors
        and any(os.path.exists(Path(package.metadata_path).parent / mark) for mark in marks)
        and any(row and row[0] in marks for row in layout.record_rows(package.metadata_path))
    ]


def plugins_of(name: str, distributions: Sequence[Distribution]) -> tuple[str, ...]:
    """By their names, or by what the framework itself looks for when it loads them."""
    framework = frameworks()[name]
    patterns = [row.plugins[name] for row in other_accelerators().values() if name in row.plugins]
    known = re.compile("|".join(patterns) or "(?!)")

    def is_loaded(package: Distribution) -> bool:
        metadata, folder, group = Path(package.metadata_path), framework.plugin_folder, framework.plugin_group
        if group and f"[{group}]" in files.read_utf8(metadata / "entry_points.txt"):
            return True
        return bool(folder and os.path.isdir(metadata.parent / folder)) and any(
            row and row[0].startswith(f"{folder}/") for row in layout.record_rows(package.metadata_path)
        )

    return tuple(
        package.name for package in distributions if known.fullmatch(package.name) or is_loaded(package)
    )


def other_accelerator(
    name: str, owner: Distribution, version_file: str, plugins: Sequence[str]
) -> str | None:
    """None for a build for the CPU or for NVIDIA's cards."""
    for key, row in other_accelerators().items():
        if (
            re.fullmatch(row.packages, owner.name)
            or re.fullmatch(row.local, owner.version.partition("+")[2])
            or re.search(row.stated, version_file, re.MULTILINE)
            or (name in row.plugins and any(re.fullmatch(row.plugins[name], each) for each in plugins))
        ):
            return key
    return "unknown" if plugins else None


def foreign_marks(name: str, owner: Distribution) -> Iterator[Message]:
    """What shows that this package is none that PaddleMate could fetch again."""
    framework = frameworks()[name]
    public, _, local = owner.version.partition("+")
    if owner.name not in framework.packages:
        yield say("unmanaged.name", package=owner.name)
    if (
        not any(dotted(public))
        or ".dev" in public
        or (local and not re.fullmatch(framework.local_tags, local))
    ):
        yield say("unmanaged.version", version=owner.version)
    if owner.from_source:
        yield say("unmanaged.checkout")
    elif owner.url and host_of(owner.url) not in framework.hosts:
        yield say("unmanaged.file")
