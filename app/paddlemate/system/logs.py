"""Reads a log however it was saved, a piece at a time, as text with plain line ends and no colour codes."""

import codecs
import contextlib
import io
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from paddlemate.model.errors import BadInput
from paddlemate.model.text import Message, say
from paddlemate.system import documents, encoding, files, folders

STANDARD_INPUT = "-"
PIECE = 2**20
_BLOCK = 2**18  # Decoding holds a block once for each encoding that fits it.

_KIND_OF_FILE = {
    "picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0\0\0|RIFF....WEBP|II\*\0|MM\0\*|....ftyp",
    "archive": rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd",
    "binary": rb"%PDF-|\x7fELF|MZ\x90|\xd0\xcf\x11\xe0",
}
_NOT_IN_TEXT = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\(B)")
# Copying drops the escape character, or spells it out.
_LEFTOVER_COLOURS = re.compile(r"\[\d[\d;]{0,20}m")
_SPELT_ESCAPES = ("\\x1b", "\\u001b", "\\033", "^[", "←", "␛")
_NOTEBOOK = re.compile(r'\s*\{\s*"(?:cells"\s*:\s*\[|nbformat|metadata"\s*:\s*\{)')
_CELL_OUTPUT = re.compile(
    r"cells\.item\.outputs\.item\.(text|data\.text/plain|traceback|ename|evalue)(\.item)?"
)


_AN_OUTPUT = ["cells", "item", "outputs", "item"]


def read_log(path: str) -> Iterator[str]:
    with _refusing(path), contextlib.ExitStack() as stack:
        if path != STANDARD_INPUT:
            stream: IO[bytes] = stack.enter_context(open(files.long(folders.absolute(path)), "rb"))
        else:
            stream = sys.stdin.buffer if sys.stdin else io.BytesIO()
        yield from _read(iter(partial(stream.read, _BLOCK), b""), path)


def read_pasted(text: str) -> Iterator[str]:
    with _refusing(say("gui.explain.that")):
        yield from _plain(text[start : start + PIECE] for start in range(0, len(text), PIECE))


@contextlib.contextmanager
def _refusing(name: str | Message) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        reason = getattr(error, "problem", None) or getattr(error, "strerror", None) or str(error)
        raise BadInput("unreadable-log", say("error.log-unreadable", path=name, reason=reason)) from None


def _read(blocks: Iterator[bytes], path: str) -> Iterator[str]:
    head = next(blocks, b"")
    kind = next((kind for kind, mark in _KIND_OF_FILE.items() if re.match(mark, head, re.DOTALL)), None)
    texts = _decoded(itertools.chain([head], blocks), encoding.encoding_of_start(head))
    first = "" if kind else next(texts, "")
    sample = first[:8192].replace("\0", "")
    if kind or len(_NOT_IN_TEXT.findall(sample)) > len(sample) / 25:
        raise BadInput("not-a-log", say(f"error.log-{kind or 'binary'}", path=path))
    return _plain(itertools.chain([first], texts))


def _decoded(blocks: Iterable[bytes], at_start: str) -> Iterator[str]:
    """A log that starts as ASCII may go on in any code page, so there each block is decoded by itself."""
    if at_start.startswith(("utf_16", "utf_32")):
        yield from codecs.iterdecode(blocks, at_start, "replace")
        return
    rest = b""
    for block in blocks:
        cut = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 or len(block)
        yield encoding.decode_output(rest + block[:cut], encoding.COMMON_CODE_PAGES)
        rest = block[cut:]
    yield encoding.decode_output(rest, encoding.COMMON_CODE_PAGES)


def _plain(texts: Iterator[str]) -> Iterator[str]:
    first = next(texts, "").lstrip("\ufeff")
    texts = itertools.chain([first], texts)
    for text in _whole_lines(_cell_outputs(texts) if _NOTEBOOK.match(first) else texts):
        text = _ESCAPES.sub("", text.replace("\0", "").replace("\ufeff", ""))
        if _LEFTOVER_COLOURS.search(text):
            for spelling in _SPELT_ESCAPES:
                text = text.replace(f"{spelling}[", "[")
            text = _LEFTOVER_COLOURS.sub("", text)
        yield files.with_plain_line_ends(text)


def _whole_lines(texts: Iterable[str]) -> Iterator[str]:
    """In pieces of about one size. Only a line that is longer than that is split."""
    waiting = io.StringIO()
    for text in texts:
        waiting.write(text)
        if waiting.tell() >= PIECE:
            content, waiting = waiting.getvalue(), io.StringIO()
            cut = content.rfind("\n", PIECE // 2) + 1 or len(content)
            waiting.write(content[cut:])
            yield content[:cut]
    yield waiting.getvalue()


def _cell_outputs(texts: Iterator[str]) -> Iterator[str]:
    """What a notebook's cells printed, and not their code. One that is cut short is read up to there."""
    import ijson

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events)
    place: list[str] = []
    raised: dict[str, str] = {}
    for text in texts:
        with contextlib.suppress(ijson.JSONError, StopIteration):
            parser.send(text.encode(errors="replace"))
        for event, value in events:
            if event == "string" and (field := _CELL_OUTPUT.fullmatch(".".join(place))):
                raised[field[1]] = value
                if not field[1].startswith("e"):
                    yield value + "\n" * (field[1] == "traceback")
            elif event == "map_key":
                place[-1] = value
            elif event in ("start_map", "start_array"):
                place.append("item")
                documents.require_depth(len(place))
            elif event in ("end_map", "end_array"):
                place.pop()
                if place == _AN_OUTPUT:
                    if "ename" in raised and "traceback" not in raised:
                        yield f"{raised['ename']}: {raised.get('evalue', '')}\n"
                    raised.clear()
        events.clear()
