"""Our readers of RECORD and METADATA agree with the standard library's, and survive damaged files."""

import csv
from importlib.metadata import PathDistribution
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.utils import canonicalize_name

from paddlemate.environments.distributions import read_distribution
from paddlemate.environments.records import recorded_files, top_modules
from support.mangling import mangled_bytes
from support.properties import ROUNDS, seeded

LINE_ENDS = st.sampled_from(["\n", "\r\n"])
PARTS = st.sampled_from(["kit", "a,b", 'say "hi"', "飞 桨", " lead", "..data"])
PATHS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "", "../../bin/"]),
    st.lists(PARTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from([".py", ".so.1", ".pyc", ""]),
)
ROWS = st.tuples(PATHS, st.sampled_from(["", "sha256=a-b_c"]), st.none() | st.integers(0, 2**40))
REQUIREMENTS = st.sampled_from(["six", "numpy (>=1.21,<2)", 'a[b]>=1; extra == "c"', "b >=1,\n <2"])
OTHER_HEADERS = st.sampled_from(["Summary: Name: 飞桨", "License: MIT\n        Version: 9", "X-Name: other"])


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "kit-1.0.dist-info").mkdir()
    return folder


@seeded
@given(rows=st.lists(ROWS, max_size=6), line_end=LINE_ENDS)
def test_a_record_gives_back_the_rows_that_were_written(folder, rows, line_end):
    with (folder / "RECORD").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator=line_end).writerows(rows)

    entries = recorded_files(read_distribution(folder))

    expected = [row for row in rows if not (row[0].startswith("../") or row[0].endswith(".pyc"))]
    assert [(entry.name, entry.digest, entry.size) for entry in entries] == expected
    assert [entry.path for entry in entries] == [str(folder.parent / row[0]) for row in expected]


@seeded
@given(
    name=st.sampled_from(["kit", "My_Kit", "a.b"]),
    requirements=st.lists(REQUIREMENTS, max_size=3),
    others=st.lists(OTHER_HEADERS, max_size=3),
    spell=st.sampled_from([str, str.lower, str.upper]),
    line_end=LINE_ENDS,
    data=st.data(),
)
def test_metadata_is_read_as_importlib_reads_it(folder, name, requirements, others, spell, line_end, data):
    headers = [f"{spell('Name')}: {name}", f"{spell('Version')}: 2.0rc1", *others]
    headers += [f"{spell('Requires-Dist')}: {requirement}" for requirement in requirements]
    text = "\n".join([*data.draw(st.permutations(headers)), "", "Requires-Dist: only-in-the-readme", ""])
    (folder / "METADATA").write_text(text, "utf-8", newline=line_end)

    ours, theirs = read_distribution(folder), PathDistribution(folder)

    assert (ours.name, ours.version) == (canonicalize_name(theirs.name), theirs.version)
    assert [line.split() for line in ours.requires] == [line.split() for line in theirs.requires or ()]


def test_a_package_with_damaged_metadata_is_still_listed(folder):
    contents = {
        "METADATA": b"Metadata-Version: 2.1\nName: kit\nVersion: 1.0\nRequires-Dist: six\n\nAbout it\n",
        "RECORD": b'kit/__init__.py,sha256=abc,12\n"kit/a,b.so",sha256=def,345\nkit-1.0.dist-info/RECORD,,\n',
    }
    modules = set()
    for seed in range(ROUNDS * 4):
        for name, content in contents.items():
            (folder / name).write_bytes(mangled_bytes(content, Random(seed)))
        distribution = read_distribution(folder)
        assert distribution.name and distribution.version, seed
        modules.add(top_modules(recorded_files(distribution)))
    assert {("kit",), ()} <= modules
