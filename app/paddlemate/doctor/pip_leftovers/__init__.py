from paddlemate.doctor.pip_leftovers import check, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(probe=probe.probe, facts=check.PipLeftovers, close_checks=(check.interrupted_pip,))
