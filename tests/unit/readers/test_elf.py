"""Our reader of shared libraries, on generated files of each class and byte order."""

import struct
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from paddlemate.system.elf import read_library
from support.mangling import mangled_bytes
from support.properties import ROUNDS, seeded

NEEDED, STRINGS, SONAME, RPATH, RUNPATH = 1, 5, 14, 15, 29
NAMES = st.lists(st.sampled_from(["libc.so.6", "libcudart.so.11.0", "$ORIGIN/../lib", "/飞 桨"]), max_size=3)


def elf_file(bits, order, address, entries):
    """A header, a loaded and a dynamic segment, the dynamic entries, and their strings."""
    word = "Q" if bits == 64 else "I"
    header, entry = struct.Struct(f"{order}16sHHI3{word}I6H"), struct.Struct(f"{order}2{word}")
    segment = struct.Struct(f"{order}II6Q" if bits == 64 else f"{order}8I")
    start, size = header.size + 2 * segment.size, (len(entries) + 2) * entry.size
    dynamic, strings = entry.pack(STRINGS, address + start + size), b"\0"
    for tag, text in entries:
        dynamic, strings = dynamic + entry.pack(tag, len(strings)), strings + text.encode() + b"\0"

    def describe(kind, offset, length):
        place = (offset, address + offset, 0, length, length)
        return segment.pack(kind, 4, *place, 1) if bits == 64 else segment.pack(kind, *place, 4, 1)

    identity = b"\x7fELF" + bytes([bits // 32, "<>".index(order) + 1, 1])
    head = header.pack(identity, 3, 62, 1, 0, header.size, 0, 0, header.size, segment.size, 2, 0, 0, 0)
    segments = describe(1, 0, start + size + len(strings)) + describe(2, start, size)
    return head + segments + dynamic + entry.pack(0, 0) + strings


@seeded
@given(
    layout=st.tuples(st.sampled_from([32, 64]), st.sampled_from("<>"), st.integers(0, 2**30)),
    needed=NAMES,
    rpath=NAMES,
    runpath=NAMES,
    data=st.data(),
)
def test_a_library_is_read_whole_and_refused_if_cut_short(tmp_path, layout, needed, rpath, runpath, data):
    entries = [(SONAME, "liba.so.1"), *((NEEDED, name) for name in needed)]
    entries += [(tag, ":".join(folders)) for tag, folders in ((RPATH, rpath), (RUNPATH, runpath)) if folders]
    path, content = tmp_path / "liba.so", elf_file(*layout, entries)

    path.write_bytes(content)
    library = read_library(str(path))
    assert (library.soname, library.machine) == ("liba.so.1", f"62/{layout[0]}")
    assert [*map(list, (library.needed, library.rpath, library.runpath))] == [needed, rpath, runpath]

    path.write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    assert read_library(str(path)) is None


def test_a_damaged_library_is_read_or_refused(tmp_path):
    path, refused = tmp_path / "liba.so", set()
    content = elf_file(64, "<", 4096, [(SONAME, "liba.so.1"), (NEEDED, "libc.so.6"), (RUNPATH, "$ORIGIN")])
    for seed in range(ROUNDS * 4):
        path.write_bytes(mangled_bytes(content, Random(seed)))
        refused.add(read_library(str(path)) is None)
    assert refused == {True, False}
