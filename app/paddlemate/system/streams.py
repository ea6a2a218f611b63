import io
import sys


def prepare() -> None:
    """Chinese on a cp1252 stream, or a path that is not UTF-8, must not raise."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
