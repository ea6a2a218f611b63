from paddlemate.doctor.topic import Topic
from paddlemate.doctor.verification import check

TOPIC = Topic(checks=(check.notes,), review=check.with_failures)
