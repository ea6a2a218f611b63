from paddlemate.doctor.topic import Topic
from paddlemate.doctor.unmanaged import check

TOPIC = Topic(checks=(check.unmanaged_builds,))
