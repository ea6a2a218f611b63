"""The files that a package says it installed."""

import csv
import json
import os
from pathlib import Path

from msgspec import Struct

from paddlemate.model.environment import Distribution
from paddlemate.system import files, layout

# Folders that careless wheels ship at the top level, and that slimmed images delete.
_NOT_CODE = {"tests", "test", "docs", "doc", "examples", "example", "benchmarks", "scripts", "__pycache__"}
_CONDA_CODE = ("site-packages/", "lib/", "bin/python", "Lib/", "DLLs/", "python")


class Entry(Struct, frozen=True, gc=False):
    name: str  # relative to the site folder
    path: str
    digest: str  # empty where none is recorded
    size: int | None

    @property
    def is_code(self) -> bool:
        folders = self.name.split("/")[:-1]
        is_aside = "tests" in folders or not _NOT_CODE.isdisjoint(folders[:1])
        return (self.name.endswith(".py") or self.is_binary) and not is_aside

    @property
    def is_binary(self) -> bool:
        return ".so" in self.name or self.name.endswith((".pyd", ".dll"))

    def may_be_pruned(self) -> bool:
        """For a missing file. The name alone says little: TensorFlow needs its `example` folder."""
        folders = self.name.split("/")[:-1]
        depth = next((depth for depth, name in enumerate(folders) if name in _NOT_CODE), None)
        if depth is None:
            return False
        return not (self.is_code and os.path.isdir(Path(self.path).parents[len(folders) - depth - 1]))


def recorded_files(distribution: Distribution) -> list[Entry]:
    """Without bytecode, which Python rewrites, and without scripts, which lie outside the site folder."""
    site = os.path.dirname(distribution.metadata_path)
    try:
        rows = [row for row in layout.record_rows(distribution.metadata_path) if len(row) == 3]
    except csv.Error:
        return []
    return [
        Entry(
            name, site + os.sep + name.replace("/", os.sep), digest, int(size) if size.isdecimal() else None
        )
        for written, digest, size in rows
        if (name := written.replace(os.sep, "/"))
        and not name.startswith(("../", "/"))
        and not name.endswith((".pyc", "/"))
    ]


def top_modules(entries: list[Entry]) -> tuple[str, ...]:
    tops: dict[str, None] = {}
    for entry in entries:
        if (top := entry.name.partition("/")[0]) not in tops and entry.is_code:
            tops[top] = None
    names = (top.partition(".")[0] if top.endswith((".py", ".so", ".pyd")) else top for top in tops)
    return tuple(dict.fromkeys(name for name in names if name.isidentifier()))


def main_module(distribution: Distribution, entries: list[Entry]) -> str | None:
    """The one that its users import."""
    modules, name = top_modules(entries), distribution.name.replace("-", "_")
    return max(
        modules,
        key=lambda module: (
            module.lower() == name,
            not module.startswith("_"),
            sum(entry.name.startswith(f"{module}/") for entry in entries),
        ),
        default=None,
    )


def conda_record_of(prefix: Path, name: str, distribution: Distribution | None = None) -> Path | None:
    """conda's names differ from pip's, so a distribution is known by its metadata folder."""
    records = [path for path in files.children(prefix / "conda-meta") if path.suffix == ".json"]
    if distribution is None:
        return next((path for path in records if path.name.rsplit("-", 2)[0] == name), None)
    likely = (path for path in records if f"-{distribution.version}-" in path.name)
    folder = "/" + os.path.basename(distribution.metadata_path)
    return next((path for path in likely if folder in files.read_text(path).replace("\\", "/")), None)


def conda_files(record: Path, site: Path) -> list[Entry]:
    """Files that had the prefix written into them are left out: no download restores those as they are."""
    # conda lists a noarch package's files as they lie in the package, and micromamba as installed.
    places = {"site-packages": site.parent}
    try:
        return [
            Entry(
                name,
                str(places.get(name.partition("/")[0], record.parents[1]) / name),
                row.get("sha256", ""),
                row.get("size_in_bytes"),
            )
            for row in json.loads(files.read_text(record))["paths_data"]["paths"]
            if (name := row["_path"].replace(os.sep, "/")).startswith(_CONDA_CODE)
            and row.get("path_type") == "hardlink"
            and row.get("sha256_in_prefix", row.get("sha256"))
            == row.get("sha256")  # micromamba's only sign of it
            and not (row.get("prefix_placeholder") or name.endswith((".pyc", ".pdb")))
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return []
