from paddlemate.doctor.kernels import check, fix, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(
    probe=probe.probe,
    facts=check.Kernels,
    close_checks=(check.kernels,),
    fixes={check.PointKernel: fix.point_kernel},
)
