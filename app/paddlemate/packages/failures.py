"""Names the cause when uv or rattler fails."""

import contextlib
import re
from collections.abc import Iterator

from paddlemate.explain.verdict import explain_text
from paddlemate.model.errors import Failure
from paddlemate.model.sources import PythonUnavailable
from paddlemate.model.text import say
from paddlemate.model.versions import major_minor
from paddlemate.system.process import Finished
from paddlemate.system.urls import hide_credentials, host_of

# Another mirror may not have these.
FAULTS_OF_A_SOURCE = ("network-failure", "tls-certificate", "hash-mismatch")


class Unresolvable(Failure):
    """The sources were read, and no set of packages meets the requirements."""


class TookTooLong(Failure):
    """A solve was stopped at its time limit."""


def is_fault_of_a_source(failure: Failure) -> bool:
    return failure.id in FAULTS_OF_A_SOURCE or isinstance(failure, TookTooLong)


@contextlib.contextmanager
def fetching_python(version: str | None) -> Iterator[None]:
    """Where Python itself cannot be fetched, there are other ways to get one."""
    try:
        yield
    except Failure as failure:
        if version and is_fault_of_a_source(failure):
            raise PythonUnavailable(failure, major_minor(version)) from None
        raise


def tool_failure(tool: str, finished: Finished) -> Failure:
    output = hide_credentials(finished.stderr.strip())
    flowing, explanation = " ".join(output.split()), explain_text(output)
    first = next((finding for finding in explanation.findings if not finding.likely), None)
    cause = first and first.id
    url = re.search(r"https?://[^\s`)]+", output)
    host = host_of(url[0]) if url else say("package-index")
    if cause == "disk-full":
        return Failure(cause, say("error.disk-filled"), output)
    if cause == "tls-certificate":
        return Failure(cause, say("error.certificate", host=host), output)
    if re.search("No solution found|Cannot solve the request", flowing):
        if re.search(r"\b(401 Unauthorized|403 Forbidden)", flowing):
            return Failure("network-failure", say("error.index-refused", host=host), output)
        if tool == "conda":
            return Unresolvable("conda-unsolvable", say("error.conda-unsolvable"), output)
        return Unresolvable("no-matching-wheel", say("error.unresolvable"), output)
    if cause == "network-failure":
        return Failure(cause, say("error.network", host=host), output)
    if first and first.id != "user-code":
        return Failure(
            first.id, say("error.explained", tool=tool, title=first.title, advice=first.advice), output
        )
    return Failure("tool-failed", say("error.tool", tool=tool, ending=finished.ending), output)
