from argparse import Namespace

from paddlemate.cli.console import Console
from paddlemate.i18n import summaries
from paddlemate.model.text import say, size_text
from paddlemate.workflows import bundle as bundles
from paddlemate.workflows import explain


def run(options: Namespace, console: Console) -> int:
    bundles.destination(options.output)
    logs = [explain.Log(path) for path in options.logs]
    with console.waiting_for_input("-" in options.logs):
        texts = bundles.draft(options.env, logs, console.t.language, console.monitor)
    path = bundles.save(texts, options.output, console.monitor)
    console.fields["bundle"] = {"path": str(path), "files": list(texts)}
    console.line(say("report.saved", path=str(path)), status="ok")
    console.rows(summaries.Row("info", name, size_text(len(text.encode()))) for name, text in texts.items())
    console.line()
    console.line(say("report.redacted"))
    return 0
