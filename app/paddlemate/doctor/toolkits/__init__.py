from paddlemate.doctor.toolkits import check
from paddlemate.doctor.topic import Topic

TOPIC = Topic(checks=(check.misfits,))
