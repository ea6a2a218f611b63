from paddlemate.doctor.interpreter import check, fix, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(
    probe=probe.probe,
    facts=check.StartupFacts,
    checks=(check.python_starts, check.framework_is_installed),
    close_checks=(check.standard_modules,),
    fixes={check.Rebase: fix.rebase},
)
