"""Whether packages' compiled modules can load in this Python. Reading explains; only an import proves."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from paddlemate.knowledge.frameworks import framework_of_package, frameworks
from paddlemate.model.environment import Distribution, EnvironmentFacts
from paddlemate.model.events import Monitor
from paddlemate.model.inspection import Binaries, LoadProblem, Misbuilt
from paddlemate.model.machine import Host
from paddlemate.model.versions import dotted
from paddlemate.probes.integrity import Records
from paddlemate.probes.loader import Loaded, Loader
from paddlemate.probes.records import Entry, top_modules
from paddlemate.system import files, layout, process

_EXTENSION = re.compile(r"[^.]+\.(?:cpython-(\d+)[a-z]*-[\w-]+|abi3)\.so")


def misbuilt(
    distribution: Distribution, entries: Sequence[Entry], python: str, host: Host
) -> Misbuilt | None:
    ours = python.replace(".", "")
    versions = {
        match[1] for entry in entries if (match := _EXTENSION.fullmatch(os.path.basename(entry.name)))
    }
    wheel = "" if distribution.from_conda else files.read_text(Path(distribution.metadata_path, "WHEEL"))
    tags = re.findall(r"^Tag: \w+-(\w+)-([\w.]+)", wheel, re.MULTILINE)
    versions |= {match[1] for abi, _ in tags if (match := re.fullmatch(r"cp(\d+)[a-z]*", abi))}
    if versions and not versions & {ours, None}:
        other = min(versions)
        return Misbuilt(distribution, f"Python {other[0]}.{other[1:]}")
    if tags and not any(name == "any" or (host.os in name and host.arch in name) for _, name in tags):
        return Misbuilt(distribution, tags[0][1])
    return None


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
        """The files that Python itself opens. Those that they need look broken when taken alone."""
        framework = framework_of_package(distribution.name)
        cores = frameworks()[framework].cores if framework else ()
        ours = (self._facts.python or "").replace(".", "")
        for entry in self._records[distribution]:
            name = entry.name.rpartition("/")[2]
            match = name.endswith(".so") and entry.is_code and _EXTENSION.fullmatch(name)
            if name in cores or (match and not cores and match[1] in (ours, None)):
                yield entry.path

    def loaded_before(self, modules: Sequence[str]) -> dict[str, Loaded]:
        """With what our own start-up files load for these modules."""
        wanted = (libraries for named, libraries in self._preloads if not named or set(named) & set(modules))
        return self.loader.holding(library for libraries in wanted for library in libraries)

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

    @functools.cached_property
    def _preloads(self) -> list[tuple[list[str], list[str]]]:
        found = []
        for site in self._facts.site_folders:
            for switch in sorted(Path(site).glob(f"{layout.PRELOAD_PREFIX}*.pth")):
                modules, *libraries = files.read_text(switch.with_suffix(".txt")).splitlines() or [""]
                paths = [os.path.join(site, name) if os.sep in name else name for name in libraries]
                found.append((modules.split(), paths))
        return found


def try_import(python: str, modules: Sequence[str], monitor: Monitor) -> str | None:
    """The output if it fails. In the root folder, so that no file of the user's is run."""
    code = "import sys\nfor name in sys.argv[1:]: __import__(name)"
    finished = process.run(
        [python, "-B", "-c", code, *modules], timeout=120, monitor=monitor, cwd=Path(os.sep)
    )
    return finished.output[-4000:] if finished.code else None


def _version_order(version: str) -> tuple[str, tuple[int, ...]]:
    family, _, number = version.rpartition("_")
    return family, dotted(number)
