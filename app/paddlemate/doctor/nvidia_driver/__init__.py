from paddlemate.doctor.nvidia_driver import advice, check
from paddlemate.doctor.topic import Topic

TOPIC = Topic(
    checks=(check.unusable_driver, check.no_visible_card, check.gpu_build_against_cards),
    review=advice.with_driver_advice,
)
