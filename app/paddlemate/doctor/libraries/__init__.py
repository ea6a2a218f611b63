from paddlemate.doctor.libraries import check, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(probe=probe.probe, close_checks=(check.unloadable_binaries,))
