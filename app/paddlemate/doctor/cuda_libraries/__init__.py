from paddlemate.doctor.cuda_libraries import check, failures, fix, probe
from paddlemate.doctor.topic import Topic

TOPIC = Topic(
    probe=probe.probe,
    facts=check.CudaCopies,
    checks=(check.missing_cuda_extra,),
    close_checks=(
        check.lazy_cuda_libraries,
        check.unreachable_cuda_wheels,
        check.overridden_cuda_wheels,
        check.stray_cuda,
    ),
    review=failures.with_library_failures,
    fixes={check.LinkCuda: fix.link_cuda},
)
