from paddlemate.doctor.dependencies import check, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(probe=probe.probe, close_checks=(check.unmet_needs, check.other_conflicts))
