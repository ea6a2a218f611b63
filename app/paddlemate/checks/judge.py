from paddlemate.checks import build_fit, driver, interpreter, verification
from paddlemate.model.findings import Finding, Severity
from paddlemate.model.snapshot import Snapshot

# Causes before their consequences.
_CHECKS = (
    interpreter.python_starts,
    interpreter.framework_is_installed,
    interpreter.framework_is_its_own,
    build_fit.build_against_machine,
    driver.unusable_driver,
    driver.no_visible_card,
    build_fit.gpu_build_against_cards,
    build_fit.unused_gpu,
    build_fit.known_defects,
)


def judge(snapshot: Snapshot) -> tuple[Finding, ...]:
    findings = [finding for check in _CHECKS for finding in check(snapshot)]
    findings += verification.observed(snapshot, tuple(findings))
    return tuple(sorted(findings, key=lambda finding: list(Severity).index(finding.severity)))
