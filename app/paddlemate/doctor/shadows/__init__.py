from paddlemate.doctor.shadows import check, fix, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(
    probe=probe.probe,
    facts=check.Shadows,
    checks=(check.shadowing_files,),
    close_checks=(check.foreign_packages,),
    fixes={check.OwnPackagesFirst: fix.own_packages_first},
)
