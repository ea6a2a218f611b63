"""Tracebacks that Python itself prints for generated programs."""

import traceback

from hypothesis import given
from hypothesis import strategies as st

from paddlemate.model.tracebacks import frames, got_further
from support.properties import seeded

PATHS = st.sampled_from(
    ["/env/kit/a.py", "/home/张 三/b.py", "C:\\Program Files (x86)\\c.py", "d, line 7.py"]
)
LINES = st.integers(1, 300)
CALLS = st.lists(st.tuples(PATHS, LINES), min_size=1, max_size=4, unique_by=lambda call: call[0])
NOISE = st.sampled_from(["", "loss 0.3\n", '  File "/other/warning.py", line 3, in f\n'])


def fail_through(calls):
    (path, line), rest = calls[0], calls[1:]
    names = {"step": lambda: fail_through(rest) if rest else 1 / 0}
    exec(compile("\n" * (line - 1) + "step()", path, "exec"), names)


def output_of(calls, wrapped_at=None):
    """With `wrapped_at`, the error is caught and another is raised from it through those calls."""
    try:
        try:
            fail_through(calls)
        except ZeroDivisionError:
            if wrapped_at:
                fail_through(wrapped_at)
            raise
    except ZeroDivisionError:
        lines = traceback.format_exc().splitlines(keepends=True)
    return "".join(line for line in lines if __file__ not in line)


@seeded
@given(calls=CALLS, earlier=CALLS, noise=NOISE, line_end=st.sampled_from(["\n", "\r\n"]))
def test_the_frames_are_those_of_the_last_error(calls, earlier, noise, line_end):
    for output in (output_of(earlier) + noise + output_of(calls), noise + output_of(earlier, calls)):
        assert frames(output.replace("\n", line_end)) == calls


@seeded
@given(calls=CALLS, line=LINES, data=st.data())
def test_a_run_got_further_only_if_it_stopped_on_a_later_line_of_an_unchanged_file(calls, line, data):
    depth = data.draw(st.integers(0, len(calls) - 1))
    path, old_line = calls[depth]
    before, after = output_of(calls), output_of([*calls[:depth], (path, line)])

    assert got_further(before, after, ()) == (line > old_line)
    assert not got_further(before, after, [path])
    assert not got_further(before, before, ())


@seeded
@given(old_line=LINES, new_line=LINES)
def test_progress_is_seen_inside_an_error_that_another_wraps(old_line, new_line):
    before, after = (
        output_of([("/kit.py", 5), ("/helper.py", line)], [("/kit.py", 7)]) for line in (old_line, new_line)
    )
    assert got_further(before, after, ()) == (new_line > old_line)
