from argparse import Namespace

from paddlemate.cli import shapes
from paddlemate.cli.console import Console
from paddlemate.i18n import summaries
from paddlemate.model.text import say
from paddlemate.workflows import survey


def run(options: Namespace, console: Console) -> int:
    environments = survey.environments()
    console.fields["environments"] = [shapes.environment(environment) for environment in environments]
    if not environments:
        console.line(say("cli.no-environments"))
        return 0
    t = console.t
    header = ["", t("column.kind"), "Python", t("column.frameworks"), t("column.path")]
    rows = [
        ["*" * e.active, e.kind, summaries.python_of(e), summaries.installed_frameworks(e), e.path]
        for e in environments
    ]
    console.table([header, *rows])
    return 0
