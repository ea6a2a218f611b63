"""Changes that were killed, or could not be undone at once."""

import contextlib

from paddlemate.changes import journal
from paddlemate.changes.settled import interrupted_among
from paddlemate.model.history import Change


def interrupted() -> list[Change]:
    """In any environment. It never fails, since every start asks."""
    with contextlib.suppress(OSError):
        return interrupted_among(journal.changes()[0])
    return []
