"""Gathers the close look at one environment."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from paddlemate.knowledge.allocator import allocator_flags
from paddlemate.knowledge.builds import build_of, undeclared_requirements
from paddlemate.knowledge.frameworks import framework_of_package, frameworks
from paddlemate.knowledge.toolkits import installed_lines
from paddlemate.model.environment import Distribution, Environment, EnvironmentFacts
from paddlemate.model.errors import Cancelled
from paddlemate.model.events import Monitor
from paddlemate.model.findings import ProbeFailure
from paddlemate.model.inspection import CudaLookup, Inspection
from paddlemate.model.machine import Host
from paddlemate.model.requirements import Need, all_needs, is_broken, needs_of
from paddlemate.model.verification import Options
from paddlemate.probes import cuda_lookups
from paddlemate.probes.binaries import BinaryReader, compiled_modules_of, misbuilt
from paddlemate.probes.frameworks import find_orphan
from paddlemate.probes.imports import try_imports
from paddlemate.probes.integrity import FileChecker, Records, find_leftovers, find_overlaps
from paddlemate.probes.kernels import find_kernels
from paddlemate.probes.pip_leftovers import find_pip_leftovers
from paddlemate.probes.records import main_module, recorded_files, top_modules
from paddlemate.probes.shadows import find_shadows
from paddlemate.probes.startup import examine_startup
from paddlemate.probes.windows.binaries import DllReader
from paddlemate.probes.windows.cuda import cuda_dll_lookups
from paddlemate.probes.windows.inspection import inspect_windows
from paddlemate.system import WINDOWS, process


def inspect_closely(
    facts: EnvironmentFacts,
    host: Host,
    environments: Callable[[], Sequence[Environment]],
    monitor: Monitor,
    options: Options,
) -> Inspection:
    """Each probe adds to what those before it found. One that raises is noted, and the rest go on."""
    look, found = _CloseLook(facts, host, environments, monitor, options), Inspection()
    for probe in (
        look.requirements,
        look.files,
        look.leftovers,
        look.binaries,
        look.imports,
        look.cuda,
        look.shadows,
        look.startup,
        look.kernels,
        look.variables,
        look.system,
    ):
        try:
            found = probe(found)
        except Cancelled:
            raise
        except Exception as error:
            found = replace(
                found, failed_probes=(*found.failed_probes, ProbeFailure.of(probe.__name__, error))
            )
    return found


class _CloseLook:
    def __init__(
        self,
        facts: EnvironmentFacts,
        host: Host,
        environments: Callable[[], Sequence[Environment]],
        monitor: Monitor,
        options: Options,
    ) -> None:
        self._facts, self._host, self._environments = facts, host, environments
        self._monitor, self._options = monitor, options
        self._python = facts.made_with or facts.python or ""
        self._in_use = dict.fromkeys({found.name: found for found in reversed(facts.distributions)}.values())
        names = {framework.name for framework in facts.frameworks}
        packages = {framework.package for framework in facts.frameworks}
        self._owners = [
            d for d in facts.distributions if d.name in packages or framework_of_package(d.name) in names
        ]

    @functools.cached_property
    def _records(self) -> Records:
        return {found: recorded_files(found) for found in self._facts.distributions}

    @functools.cached_property
    def _reader(self) -> BinaryReader | DllReader:
        if WINDOWS:
            return DllReader(self._facts, self._host, self._records, self._monitor)
        return BinaryReader(self._facts, self._host, self._records)

    @property
    def _can_read_binaries(self) -> bool:
        reader = self._reader
        return bool(self._facts.interpreter if isinstance(reader, DllReader) else reader.loader.program)

    def requirements(self, found: Inspection) -> Inspection:
        needs = tuple(self._needs())
        return replace(
            found,
            needs=needs,
            needed=frozenset([*(owner.name for owner in self._owners), *(need.name for need in needs)]),
        )

    def files(self, found: Inspection) -> Inspection:
        facts, records, options = self._facts, self._records, self._options
        overlaps, shared = find_overlaps({own: records[own] for own in facts.own_distributions})
        disputed = {owner for overlap in overlaps for owner in overlap.owners}
        checker = FileChecker(Path(facts.environment.path), shared, self._monitor)
        if facts.start_problem or facts.lacks_modules:
            checker.conda_package("python", hashes=not options.quick)
        for own in facts.own_distributions:
            if own in disputed or (own.name in found.needed and own in self._in_use):
                is_fresh = own.name in options.just_unpacked and own not in disputed
                checker.thoroughly(own, records[own], hashes=not (options.quick or is_fresh))
            elif not options.quick and own in self._in_use:
                checker.lightly(own, records[own])
        return replace(found, overlaps=overlaps, damage=tuple(checker.damage), pruned=tuple(checker.pruned))

    def leftovers(self, found: Inspection) -> Inspection:
        return replace(
            found,
            leftovers=tuple(find_leftovers(self._records, found.needed)),
            orphan=None if self._facts.frameworks else find_orphan(self._facts.site_folders),
            pip_leftovers=find_pip_leftovers(self._facts),
        )

    def binaries(self, found: Inspection) -> Inspection:
        quick = self._options.quick
        wrong = (
            misbuilt(each, self._records[each], self._python, self._host, self._facts.bits)
            for each in self._in_use
            if self._python and (each.name in found.needed or not quick)
        )
        readable = self._owners if quick else dict.fromkeys([*self._owners, *self._in_use])
        unloadable = map(self._reader.read, readable if self._can_read_binaries else ())
        return replace(found, misbuilt=tuple(filter(None, wrong)), binaries=tuple(filter(None, unloadable)))

    def imports(self, found: Inspection) -> Inspection:
        if self._options.quick or not self._facts.interpreter:
            return found
        unsound = [entry.distribution for entry in found.misbuilt]
        unsound += (entry.distribution for entry in found.damage if entry.distribution)
        alone = {entry.distribution.name: entry.modules for entry in found.binaries}
        alone |= self._main_modules(unsound)
        alone = {name: modules for name, modules in alone.items() if not self._is_framework(name)}
        together = self._main_modules(self._doubtful(found))
        tried = try_imports(self._facts.environment, alone, together, self._monitor)
        return replace(
            found,
            imported=frozenset(name for name, failure in tried.items() if failure is None),
            failed_imports={name: failure for name, failure in tried.items() if failure},
        )

    def cuda(self, found: Inspection) -> Inspection:
        if not self._can_read_binaries:
            return found
        found = replace(found, cuda=tuple(self._bare_cuda_names()))
        reader = self._reader
        if isinstance(reader, DllReader):
            return found
        overridden = cuda_lookups.overridden_wheels(self._facts, self._records, reader)
        return replace(
            found,
            unreachable_cuda=tuple(cuda_lookups.unreachable_wheels(self._facts, self._host, reader)),
            overriding_cuda=tuple(overridden.values()),
            overridden_cuda=tuple(overridden),
        )

    def shadows(self, found: Inspection) -> Inspection:
        if not (interpreter := self._facts.interpreter):
            return found
        # A checkout is meant to be imported from outside.
        needed = (each for each in self._records if each.name in found.needed and not each.from_source)
        watched = {module: each.name for each in needed for module in self._namesake_modules(each)}
        return replace(found, shadows=tuple(find_shadows(interpreter, watched)))

    def startup(self, found: Inspection) -> Inspection:
        return replace(found, startup=examine_startup(self._facts, self._environments, self._monitor))

    def kernels(self, found: Inspection) -> Inspection:
        return replace(found, kernels=tuple(find_kernels(self._facts.environment)))

    def variables(self, found: Inspection) -> Inspection:
        given = process.user_environment()
        spellings = {name: name.upper() if WINDOWS else name for name in allocator_flags()}
        return replace(found, allocator_flags={n: given[s] for n, s in spellings.items() if s in given})

    def system(self, found: Inspection) -> Inspection:
        reader = self._reader
        if not isinstance(reader, DllReader):
            return replace(
                found, stray_cuda=cuda_lookups.stray_cuda(), library_path=reader.loader.library_path
            )
        windows = inspect_windows(
            reader, list(self._in_use), found.needed, found.kernels, self._monitor, quick=self._options.quick
        )
        return replace(found, windows=windows)

    def _needs(self) -> Iterator[Need]:
        for framework in self._facts.frameworks:
            for owner in (each for each in self._owners if each.label == framework.label):
                yield from needs_of(owner, undeclared_requirements(framework), self._facts)
                break

    def _doubtful(self, found: Inspection) -> Iterator[Distribution]:
        """Those with a broken requirement or missing modules, and those compiled against some NumPy."""
        needs = all_needs(self._facts)
        names = {need.requirer for need in needs if is_broken(need, self._facts)}
        names |= {entry.name for entry in found.pruned if any(map(_is_no_test, entry.missing))}
        on_numpy = {need.requirer for need in needs if need.name == "numpy"}
        # The framework's check imports what it needs, and each toolkit has a check of its own.
        covered = found.needed | {toolkit.name for toolkit, _ in installed_lines(self._facts)}
        for each in self._in_use:
            if each.external or self._is_framework(each.name):
                continue
            is_compiled = each.name in on_numpy and any(
                compiled_modules_of(each, self._records[each], self._python)
            )
            if each.name in self._options.also_import or (
                each.name not in covered and (each.name in names or is_compiled)
            ):
                yield each

    def _main_modules(self, packages: Iterable[Distribution]) -> dict[str, tuple[str, ...]]:
        modules = {each.name: main_module(each, list(self._records[each])) for each in packages}
        return {name: (module,) for name, module in modules.items() if module}

    def _is_framework(self, package: str) -> bool:
        return bool(framework_of_package(package)) or any(owner.name == package for owner in self._owners)

    def _namesake_modules(self, package: Distribution) -> Iterator[str]:
        if framework := framework_of_package(package.name):
            yield frameworks()[framework].module
        elif (name := package.name.replace("-", "_")) in top_modules(list(self._records[package])):
            yield name

    def _bare_cuda_names(self) -> Iterator[CudaLookup]:
        for framework in self._facts.frameworks:
            build, row = build_of(framework, self._host.os, self._host.arch), frameworks()[framework.name]
            owner = self._facts.distribution(framework.package)
            if not (build and owner and build.cuda and not build.declares_cuda and row.searches_libs):
                continue
            if isinstance(self._reader, DllReader):
                yield from cuda_dll_lookups(build, owner, self._reader)
            else:
                yield from cuda_lookups.cuda_lookups(build, row.module, owner, self._reader)


def _is_no_test(path: str) -> bool:
    return path.endswith(".py") and "tests" not in Path(path).parts
