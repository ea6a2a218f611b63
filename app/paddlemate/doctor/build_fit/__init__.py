from paddlemate.doctor.build_fit import check
from paddlemate.doctor.topic import Topic

TOPIC = Topic(checks=(check.build_against_machine, check.unused_gpu, check.known_defects))
