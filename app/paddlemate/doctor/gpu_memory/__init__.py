from paddlemate.doctor.gpu_memory import check, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(probe=probe.probe, facts=check.AllocatorFlags, close_checks=(check.gpu_memory,))
