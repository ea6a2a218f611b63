"""Runs every check, and puts causes before their consequences."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from paddlemate.checks import (
    build_fit,
    cuda_libraries,
    dependencies,
    driver,
    failed_imports,
    imports,
    integrity,
    interpreter,
    kernels,
    libraries,
    memory,
    toolkits,
    unmanaged,
    verification,
)
from paddlemate.checks.windows import dlls, limits, pywin32, runtime
from paddlemate.knowledge.findings import diagnosed_ids
from paddlemate.model.findings import Finding, ProbeFailure, Severity
from paddlemate.model.snapshot import Snapshot

_BASIC_CHECKS = (
    interpreter.python_starts,
    interpreter.framework_is_installed,
    imports.shadowing_files,
    build_fit.build_against_machine,
    driver.unusable_driver,
    driver.no_visible_card,
    build_fit.gpu_build_against_cards,
    build_fit.unused_gpu,
    build_fit.known_defects,
    cuda_libraries.missing_cuda_extra,
    toolkits.misfits,
    unmanaged.unmanaged_builds,
    runtime.system_runtime,
    limits.python_of_32_bits,
    limits.full_system_drive,
)
_CLOSE_CHECKS = (
    interpreter.standard_modules,
    imports.foreign_packages,
    integrity.damaged_packages,
    integrity.misbuilt_packages,
    integrity.damaged_bytecode,
    integrity.unowned_files,
    integrity.interrupted_pip,
    libraries.unloadable_binaries,
    cuda_libraries.lazy_cuda_libraries,
    cuda_libraries.unreachable_cuda_wheels,
    cuda_libraries.overridden_cuda_wheels,
    cuda_libraries.stray_cuda,
    failed_imports.broken_requirements,
    dependencies.unmet_needs,
    dependencies.other_quarrels,
    kernels.kernels,
    memory.gpu_memory,
)
_WINDOWS_CHECKS = (
    runtime.runtime_of_python,
    runtime.runtime_of_packages,
    runtime.old_copy_first,
    pywin32.stale_pywin32_dlls,
    dlls.unloadable_dlls,
    dlls.two_openmp_runtimes,
    limits.long_paths,
    limits.non_ascii_paths,
    limits.small_page_file,
)
# An effect, and the causes that it is folded under, each by its id or by its id and topic.
_CAUSES_OF: dict[str, set[object]] = {
    "framework-not-installed": {
        "interpreter-broken",
        "wrong-package",
        ("install-corrupt", "orphan"),
        ("install-corrupt", "lost"),
        ("wrong-bitness", "python"),
    },
    "interpreter-broken": {("vc-runtime-missing", "python")},
}


def judge(snapshot: Snapshot, *, closely: bool = False) -> tuple[Finding, ...]:
    """`closely` needs the snapshot's inspection."""
    close = (*_CLOSE_CHECKS, *(_WINDOWS_CHECKS if snapshot.host.windows else ()))
    checks = (_failed_probes, *_BASIC_CHECKS, *(close if closely else ()))
    findings = _ordered(_merged([finding for check in checks for finding in _isolated(check, snapshot)]))
    for id, causes in _CAUSES_OF.items():
        effect = next((finding for finding in findings if finding.id == id), None)
        cause = next((f for f in findings if f.id in causes or (f.id, f.topic) in causes), None)
        if effect and cause:
            findings.remove(effect)
            findings[findings.index(cause)] = replace(cause, consequences=(*cause.consequences, effect))
    findings = [*failed_imports.with_failed_imports(snapshot, findings), *verification.notes(snapshot)]
    return tuple(verification.with_failures(snapshot, _ordered(findings)))


def _isolated(check: Callable[[Snapshot], Iterable[Finding]], snapshot: Snapshot) -> list[Finding]:
    try:
        return list(check(snapshot))
    except Exception as error:
        return [ProbeFailure.of(check.__name__, error).finding]


def _failed_probes(snapshot: Snapshot) -> Iterable[Finding]:
    return (failure.finding for failure in snapshot.inspection.failed_probes)


def _merged(findings: Sequence[Finding]) -> list[Finding]:
    merged: dict[tuple[str, str, str], Finding] = {}
    for finding in findings:
        first = merged.get(finding.key, finding)
        evidence = [*first.evidence, *(text for text in finding.evidence if text not in first.evidence)]
        merged[finding.key] = replace(first, evidence=tuple(evidence))
    return list(merged.values())


def _ordered(findings: Sequence[Finding]) -> list[Finding]:
    ids = list(diagnosed_ids())
    return sorted(
        findings, key=lambda finding: (list(Severity).index(finding.severity), ids.index(finding.id))
    )
