from paddlemate.doctor.drift import check, fix
from paddlemate.doctor.topic import Topic

TOPIC = Topic(last_review=check.with_drift, fixes={check.GoBack: fix.go_back})
