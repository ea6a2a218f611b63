from random import Random

from elftools.elf.elffile import ELFFile

from paddlemate.system.elf import read_library
from support.environments import site
from support.fakes import compile_library
from support.mangling import mangled_bytes


def as_pyelftools_reads(path):
    with path.open("rb") as file:
        sections = {section["sh_type"]: section for section in ELFFile(file).iter_sections()}
        tags = list(sections["SHT_DYNAMIC"].iter_tags())
        needs, defines = (
            list(sections[kind].iter_versions()) if kind in sections else []
            for kind in ("SHT_GNU_verneed", "SHT_GNU_verdef")
        )
        return (
            *(
                [getattr(t, name) for t in tags if hasattr(t, name)]
                for name in ("needed", "soname", "rpath", "runpath")
            ),
            {need.name: tuple(v.name for v in versions if not v["vna_flags"]) for need, versions in needs},
            {next(names).name for _, names in defines},
        )


def test_real_libraries_are_read_as_pyelftools_reads_them(installed_paddle):
    paths = list(site(installed_paddle).glob("**/*.so*"))
    for path in paths:
        ours = read_library(str(path))
        once = (
            [text] if text else [] for text in (ours.soname, ":".join(ours.rpath), ":".join(ours.runpath))
        )
        assert (list(ours.needed), *once, ours.versions_needed, ours.versions_defined) == as_pyelftools_reads(
            path
        )
    assert len(paths) > 50


def test_a_damaged_compiled_library_is_read_or_refused(tmp_path):
    path = compile_library(tmp_path / "liba.so", "int puts(); int a() { return puts(0); }")
    content, refused = path.read_bytes(), set()
    for seed in range(1000):
        path.write_bytes(mangled_bytes(content[:1500], Random(seed)) + content[1500:])
        refused.add(read_library(str(path)) is None)
    assert refused == {True, False}
