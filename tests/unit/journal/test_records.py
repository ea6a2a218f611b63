"""What is saved in the journal is read back, in order, and a damaged entry hides no other."""

import shutil

from hypothesis import given
from hypothesis import strategies as st

from paddlemate.changes import journal
from paddlemate.model.history import Change, ChangeState
from paddlemate.model.text import say
from support.properties import seeded

TEXTS = st.sampled_from(["", "six 1.0", '飞桨 "{x}"\n\\', "\udcff"])
MESSAGES = st.builds(lambda text: say("step", one=text, many=[text, say("inner", one=text)]), TEXTS)
ENTRIES = st.lists(
    st.tuples(st.sampled_from(["/a", "/飞 桨", "/\udcff"]), st.sampled_from(ChangeState), MESSAGES),
    min_size=1,
    max_size=4,
)


def saved(entries, home):
    """Newest first."""
    shutil.rmtree(home / "state/journal", ignore_errors=True)
    changes = []
    for name, state, message in entries:
        facts = {"kind": "install", "state": state, "summary": message, "steps": (message,)}
        changes.insert(0, Change(id=journal.new_id(), prefix=f"{home}{name}", time=journal.now(), **facts))
        journal.save(changes[0])
    return changes


@seeded
@given(entries=ENTRIES)
def test_changes_are_read_back_newest_first(home, entries):
    changes = saved(entries, home)

    assert journal.changes() == (changes, [])
    for prefix in {change.prefix for change in changes}:
        in_effect = (change for change in changes if change.prefix == prefix and change.in_effect)
        assert journal.newest(prefix) == next(in_effect, None)


@seeded
@given(entries=ENTRIES, data=st.data())
def test_an_entry_that_is_cut_short_is_reported_and_hides_no_other(home, entries, data):
    changes = saved(entries, home)
    damaged = changes.pop(data.draw(st.integers(0, len(changes) - 1)))
    path = journal.folder_of(damaged) / "change.json"
    path.write_bytes(path.read_bytes()[: data.draw(st.integers(0, path.stat().st_size - 1))])

    readable, unreadable = journal.changes()

    assert (readable, [entry.id for entry in unreadable]) == (changes, [damaged.id])
