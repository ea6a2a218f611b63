from argparse import Namespace

import msgspec

from paddlemate.cli import reports
from paddlemate.cli.console import Console
from paddlemate.model.errors import Failure
from paddlemate.model.text import paragraphs


def run(options: Namespace, console: Console) -> int:
    from paddlemate.workflows.recommend import recommend

    machine, choice = recommend(
        options.spec or "paddle",
        console.monitor,
        extras=options.extras,
        machine_file=options.machine,
        env=options.env,
        device=options.device,
    )
    console.fields["machine"] = msgspec.to_builtins(machine)
    reports.choice(choice, console)
    if choice.build is None:
        raise Failure("no-matching-wheel", paragraphs(choice.reasons))
    return 0
