from paddlemate.doctor.integrity import check, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(
    probe=probe.probe,
    facts=check.Ownership,
    close_checks=(
        check.damaged_packages,
        check.misbuilt_packages,
        check.damaged_bytecode,
        check.unowned_files,
    ),
)
