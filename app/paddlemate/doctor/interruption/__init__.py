from paddlemate.doctor.interruption import check
from paddlemate.doctor.topic import Topic

TOPIC = Topic(last_review=check.with_interruption)
