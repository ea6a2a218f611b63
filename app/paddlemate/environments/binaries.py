"""Whether packages' compiled modules can load in this Python. Reading explains; only an import proves."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from paddlemate.environments.integrity import Records
from paddlemate.environments.loader import Loaded, Loader
from paddlemate.environments.preloads import preloaded_for
from paddlemate.environments.records import Entry, top_modules
from paddlemate.knowledge.frameworks import framework_of_package, frameworks
from paddlemate.model.environment import Distribution, EnvironmentFacts
from paddlemate.model.inspection import Binaries, LoadProblem, Misbuilt
from paddlemate.model.machine import Host
from paddlemate.model.versions import dotted
from paddlemate.system import files, process

_EXTENSION = re.compile(r"[^.]+\.(?:(?:cpython-|cp)(\d+)[a-z]*-[\w-]+\.(?:so|pyd)|abi3\.so|pyd)")
_WINDOWS_TAGS = {"x86": "win32", "x86_64": "win_amd64", "aarch64": "win_arm64"}


def misbuilt(
    distribution: Distribution, entries: Sequence[Entry], python: str, host: Host, bits: int = 64
) -> Misbuilt | None:
    ours, machine = python.replace(".", ""), host.machine(python, bits)
    names = (os.path.basename(entry.name) for entry in entries if entry.name.endswith((".so", ".pyd")))
    versions = {match[1] for name in names if (match := _EXTENSION.fullmatch(name))}
    wheel = "" if distribution.from_conda else files.read_text(Path(distribution.metadata_path, "WHEEL"))
    tags = re.findall(r"^Tag: \w+-(\w+)-([\w.]+)", wheel, re.MULTILINE)
    versions |= {match[1] for abi, _ in tags if (match := re.fullmatch(r"cp(\d+)[a-z]*", abi))}
    # On Windows a module's name need not tell its Python, and then the wheel's tag decides.
    if machine.os == "windows" and not any(abi == "abi3" for abi, _ in tags):
        versions.discard(None)
    if versions and not versions & {ours, None}:
        other = min(versions)
        return Misbuilt(distribution, f"Python {other[0]}.{other[1:]}")
    wanted = [_WINDOWS_TAGS.get(machine.arch, "")] if machine.os == "windows" else [machine.os, machine.arch]
    if tags and not any(name == "any" or all(word in name for word in wanted) for _, name in tags):
        platform = tags[0][1]
        return Misbuilt(distribution, platform, machine.os == "windows" and platform.startswith("win"))
    return None


def compiled_modules_of(distribution: Distribution, entries: Sequence[Entry], python: str) -> Iterator[str]:
    """The files that Python itself opens. Those that they need look broken when taken alone."""
    framework = framework_of_package(distribution.name)
    cores = frameworks()[framework].cores if framework else ()
    for entry in entries:
        name = entry.name.rpartition("/")[2]
        match = name.endswith((".so", ".pyd")) and entry.is_code and _EXTENSION.fullmatch(name)
        if name in cores or (match and not cores and match[1] in (python.replace(".", ""), None)):
            yield entry.path


class BinaryReader:
    def __init__(self, facts: EnvironmentFacts, host: Host, records: Records) -> None:
        self.loader = Loader(facts.environment.executable, process.user_environment())
        self._facts, self._host, self._records = facts, host, records

    def read(self, distribution: Distribution) -> Binaries | None:
        entries = list(self._records[distribution])
        roots = list(self.roots(distribution))
        modules = top_modules([entry for entry in entries if entry.path in roots])
        loaded = self.loaded_before(modules) if roots else {}
        merged: dict[str, LoadProblem] = {}
        for problem in (problem for root in roots for problem in self.loader.load(root, loaded)[1]):
            first = merged.get(problem.library, problem)
            versions = sorted({*first.missing_versions, *problem.missing_versions}, key=_version_order)
            merged[problem.library] = replace(first, missing_versions=tuple(versions))
        problems = tuple(
            replace(p, copies=self.copies(p.library, p.missing_versions)) for p in merged.values()
        )
        return Binaries(distribution, modules, problems) if problems else None

    def roots(self, distribution: Distribution) -> Iterator[str]:
        return compiled_modules_of(distribution, self._records[distribution], self._facts.python or "")

    def loaded_before(self, modules: Sequence[str]) -> dict[str, Loaded]:
        return self.loader.holding(preloaded_for(modules, self._facts.site_folders))

    def copies(self, name: str, versions: Sequence[str] = ()) -> tuple[str, ...]:
        """Those in the environment first."""
        prefix = Path(self._facts.environment.path)
        folders = [prefix / "lib", *prefix.glob("lib/paddlemate-*/*")]
        toolkits = [Path(toolkit.path, "lib64") for toolkit in self._host.cuda_toolkits]
        recorded = (
            e.path for entries in self._records.values() for e in entries if e.name.endswith(f"/{name}")
        )
        places = [
            *(str(folder / name) for folder in folders),
            *recorded,
            *(str(folder / name) for folder in toolkits),
            *self.loader.system_copies(name),
        ]
        distinct = {
            os.path.realpath(path): path for path in reversed(places) if self.loader.suits(path, versions)
        }
        return tuple(sorted(distinct.values(), key=places.index))


def _version_order(version: str) -> tuple[str, tuple[int, ...]]:
    family, _, number = version.rpartition("_")
    return family, dotted(number)
