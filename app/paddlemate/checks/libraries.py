"""Shared libraries that a package's compiled modules need at import."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from paddlemate.knowledge.findings import id_of_library
from paddlemate.knowledge.frameworks import framework_of_package, subject_of
from paddlemate.knowledge.system_packages import conda_sources, headless_packages, install_commands
from paddlemate.model.findings import Finding, Severity
from paddlemate.model.inspection import Binaries, LoadProblem
from paddlemate.model.remedy import ChangePackages, LoadFirst, OtherBuild, Remedy
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.text import Message, first_few, say

_CUDA_IDS = ("cuda-library-missing", "cudnn-missing")


def unloadable_binaries(snapshot: Snapshot) -> Iterator[Finding]:
    """Where one library stops several packages, the first stands for them all."""
    found: list[Finding] = []
    for finding in () if snapshot.host.windows else _for_each_package(snapshot):
        twin = next(
            (f for f in found if (f.id, f.topic, f.remedy) == (finding.id, finding.topic, finding.remedy)),
            None,
        )
        if twin:
            found[found.index(twin)] = replace(twin, consequences=(*twin.consequences, finding))
        else:
            found.append(finding)
    yield from found


def _for_each_package(snapshot: Snapshot) -> Iterator[Finding]:
    for binaries in snapshot.inspection.binaries:
        groups: defaultdict[str, list[LoadProblem]] = defaultdict(list)
        for problem in confirmed_problems(snapshot, binaries):
            groups[_id_of(problem)].append(problem)
        is_framework = bool(framework_of_package(binaries.distribution.name))
        for id, problems in groups.items():
            # The driver's findings, and those of Paddle's own CUDA lookups, say more.
            if id != "driver-missing" and not (id in _CUDA_IDS and is_framework and snapshot.inspection.cuda):
                yield _finding(snapshot, id, binaries, problems)


def confirmed_problems(snapshot: Snapshot, binaries: Binaries) -> list[LoadProblem]:
    """A package may load a library by hand first, so only its failed import proves a problem."""
    inspection, name = snapshot.inspection, binaries.distribution.name
    damaged = {snapshot.path(path).name for damage in inspection.damage for path in damage.files}
    problems = [problem for problem in binaries.problems if problem.library not in damaged]
    is_framework = bool(framework_of_package(name))
    if is_framework and snapshot.verification and snapshot.verification.passed("imports"):
        return []
    output = snapshot.output if is_framework else inspection.import_output(name)
    if any(problem.library in output for problem in problems):
        return problems
    # The import was not tried, or failed before it came to these. No package loads them by hand.
    suspect = is_framework or name in inspection.failed_imports
    return [problem for problem in problems if suspect and _is_well_known(snapshot, problem)]


def describe(problem: LoadProblem) -> Iterator[Message]:
    if problem.missing_versions:
        yield say(
            "evidence.library-old",
            file=problem.wanted_by,
            version=problem.missing_versions[-1],
            found=problem.found or "",
        )
    elif problem.missing_symbols:
        symbols = readable(problem.missing_symbols)
        yield say("evidence.symbols", file=problem.wanted_by, symbols=symbols, found=_winner(problem))
    elif problem.needs_version:
        version = f"{problem.library} {problem.needs_version}"
        yield say("evidence.library-other", file=problem.wanted_by, version=version, found=_winner(problem))
    elif problem.other_machine:
        yield say(
            "evidence.other-machine-dll",
            file=problem.wanted_by,
            found=_winner(problem),
            machine=problem.other_machine,
        )
    elif problem.found:
        yield say("evidence.library-damaged", file=problem.wanted_by, found=problem.found)
    else:
        yield say("evidence.library-absent", file=problem.wanted_by, library=problem.library)
        yield say("evidence.searched", places=first_few(problem.searched, 6))
    if problem.copies:
        yield say("evidence.copy", path=problem.copies[0])


def readable(symbols: Sequence[str]) -> list[str | Message]:
    """A C++ function by its name alone, without the types that are encoded after it."""
    return first_few(dict.fromkeys(re.sub(r"^\?(\w+)@.*", r"\1", symbol) for symbol in symbols), 2)


def _winner(problem: LoadProblem) -> str:
    return f"{problem.found} ({problem.found_version})" if problem.found_version else problem.found or ""


def _is_well_known(snapshot: Snapshot, problem: LoadProblem) -> bool:
    is_lazy_cuda = _id_of(problem) in _CUDA_IDS and bool(snapshot.inspection.cuda)
    return bool(problem.missing_versions) or problem.library in conda_sources() or is_lazy_cuda


def _id_of(problem: LoadProblem) -> str:
    if any(version.startswith("GLIBC_") for version in problem.missing_versions):
        return "glibc-too-old"
    return id_of_library(problem.library, wrong_version=bool(problem.missing_versions))


def _finding(snapshot: Snapshot, id: str, binaries: Binaries, problems: Sequence[LoadProblem]) -> Finding:
    name, libraries = binaries.distribution.name, sorted(problem.library for problem in problems)
    from_system = [p.library for p in problems if not p.missing_versions and not p.copies]
    return Finding(
        id,
        Severity.ERROR,
        tuple(dict.fromkeys(text for problem in problems for text in describe(problem))),
        command="\n".join(install_commands(from_system, snapshot.host.distribution)),
        details=snapshot.inspection.import_output(name),
        subject=subject_of(name),
        topic=" ".join(libraries),
        stops="run" if name in snapshot.inspection.needed else "nothing",
        remedy=_remedy(snapshot, id, binaries, problems),
    )


def _remedy(
    snapshot: Snapshot, id: str, binaries: Binaries, problems: Sequence[LoadProblem]
) -> Remedy | None:
    assert snapshot.facts
    found, installed = binaries.distribution, snapshot.facts.own_distributions
    if id == "glibc-too-old":
        return OtherBuild("auto") if framework_of_package(found.name) else None
    # A library that needs another comes after it in the table.
    order = list(conda_sources())
    ranked = sorted(
        problems, key=lambda problem: order.index(problem.library) if problem.library in order else -1
    )
    copies = {problem.library: next(iter(problem.copies), None) for problem in ranked}
    if all(copy or library in order for library, copy in copies.items()):
        # Once the old version is in the process, a newer one comes too late.
        at_start = any(problem.missing_versions for problem in problems)
        return LoadFirst(copies, () if at_start else binaries.modules)
    headless = headless_packages().get(found.name)
    if headless and found in installed and snapshot.facts.may_change(found.name):
        same_modules = {*headless_packages(), *headless_packages().values()}
        leaving = tuple(other for other in installed if other.name in same_modules)
        return ChangePackages(require=(f"{headless}=={found.version}",), remove=leaving)
    return None
