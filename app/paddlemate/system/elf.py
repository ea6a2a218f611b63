"""What the loader reads from a shared library. The library is never loaded."""

import os

from msgspec import Struct


class Library(Struct, frozen=True, kw_only=True):
    machine: str
    soname: str | None
    needed: tuple[str, ...]
    rpath: tuple[str, ...]
    runpath: tuple[str, ...]
    versions_needed: dict[str, tuple[str, ...]]  # by the library that has to define them
    versions_defined: frozenset[str]


def read_library(path: str) -> Library | None:
    """None for a file that the loader would refuse: absent, cut short, or no ELF file."""
    from elftools.elf.dynamic import DynamicSection
    from elftools.elf.elffile import ELFFile
    from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection

    try:
        with open(path, "rb") as file:
            elf = ELFFile(file)
            size = os.fstat(file.fileno()).st_size
            if any(s["p_offset"] + s["p_filesz"] > size for s in elf.iter_segments("PT_LOAD")):
                return None
            tags, needs, defined = [], {}, set()
            for section in elf.iter_sections():
                if isinstance(section, DynamicSection):
                    tags = list(section.iter_tags())
                elif isinstance(section, GNUVerNeedSection):
                    needs = {
                        need.name or "": tuple(entry.name for entry in entries if not entry["vna_flags"])
                        for need, entries in section.iter_versions()
                    }
                elif isinstance(section, GNUVerDefSection):
                    defined = {next(entries).name for _, entries in section.iter_versions()}
    except Exception:  # A damaged file fails in the parser in many ways.
        return None

    def values(name: str) -> list[str]:
        return [getattr(tag, name) for tag in tags if hasattr(tag, name)]

    return Library(
        machine=f"{elf['e_machine']}/{elf.elfclass}",
        soname=next(iter(values("soname")), None),
        needed=tuple(values("needed")),
        rpath=tuple(folder for value in values("rpath") for folder in value.split(":")),
        runpath=tuple(folder for value in values("runpath") for folder in value.split(":")),
        versions_needed=needs,
        versions_defined=frozenset(defined),
    )
