"""Follows the rules of glibc's loader, without loading anything."""

import contextlib
import functools
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from paddlemate.model.inspection import LoadProblem
from paddlemate.system import elf, process

CACHE = "/etc/ld.so.cache"
_DEFAULT_FOLDERS = (
    *("/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu"),
    *("/usr/lib/aarch64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib"),
)


class Loaded(Struct, frozen=True):
    """`path` is as it was found: $ORIGIN is a link's folder, not its target's."""

    path: str
    library: elf.Library
    rpath: tuple[str, ...]  # its own, then those of all that led to it


class Loader:
    def __init__(self, executable: str, variables: Mapping[str, str]) -> None:
        self._read, self._real = functools.cache(elf.read_library), functools.cache(os.path.realpath)
        self._expand = functools.cache(_expand)
        setting = variables.get("LD_LIBRARY_PATH", "")
        self.library_path = tuple(os.path.abspath(part) for part in re.split("[:;]", setting) if setting)
        self._at_start: dict[str, Loaded] = {}
        self.program = self._open(os.path.realpath(executable), None)
        if self.program:
            self._walk([self.program], self._at_start)
            self._at_start = self.holding(re.split(r"[: ]", variables.get("LD_PRELOAD", "")))

    def read(self, path: str) -> elf.Library | None:
        return self._read(self._real(path))

    def holding(self, libraries: Iterable[str]) -> dict[str, Loaded]:
        """What is loaded once Python has started and opened these, by the names that find it again."""
        loaded = dict(self._at_start)
        for name in filter(None, libraries):
            path = name if os.sep in name else self.search(name, self.program)[0]
            if path and (library := self._open(path, self.program)):
                loaded.setdefault(library.library.soname or path, library)
                self._walk([library], loaded)
        return loaded

    def load(
        self, path: str, loaded: dict[str, Loaded], by: Loaded | None = None
    ) -> tuple[Loaded | None, list[LoadProblem]]:
        """Adds to `loaded`, as opening the file in that process would."""
        root = self._open(path, by or self.program)
        return root, self._walk([root], loaded) if root else []

    def search(self, name: str, by: Loaded | None) -> tuple[str | None, tuple[str, ...]]:
        """The file that wins, and the places tried. A RUNPATH turns off every RPATH, and is not inherited."""
        runpath = self._expand(by.library.runpath, os.path.dirname(by.path)) if by else ()
        rpath = by.rpath if by and not runpath else ()
        places = (*rpath, *self.library_path, *runpath, CACHE)
        for place in (*places, *_DEFAULT_FOLDERS):
            for path in self._cache.get(name, ()) if place == CACHE else [os.path.join(place, name)]:
                # A library for another processor is passed over, but a damaged one ends the search.
                if os.path.exists(path) and (self.read(path) is None or self.suits(path)):
                    return path, tuple(dict.fromkeys(places))
        return None, tuple(dict.fromkeys(places))

    def suits(self, path: str, versions: Iterable[str] = ()) -> bool:
        library = self.read(path)
        if library is None or (self.program and library.machine != self.program.library.machine):
            return False
        return library.versions_defined.issuperset(versions)

    def system_copies(self, name: str) -> list[str]:
        return list(self._cache.get(name, ()))

    def _open(self, path: str, by: Loaded | None) -> Loaded | None:
        library = self.read(path)
        if library is None:
            return None
        own = () if library.runpath else self._expand(library.rpath, os.path.dirname(path))
        return Loaded(path, library, own + (by.rpath if by else ()))

    def _walk(self, queue: list[Loaded], loaded: dict[str, Loaded]) -> list[LoadProblem]:
        """Breadth first, as the loader goes: a name that is loaded already is not searched for."""
        problems: list[LoadProblem] = []
        for by in queue:
            for name in by.library.needed:
                searched: tuple[str, ...] = ()
                if name not in loaded:
                    path, searched = (name, ()) if os.sep in name else self.search(name, by)
                    if not (library := self._open(path, by) if path else None):
                        problems.append(
                            LoadProblem(library=name, wanted_by=by.path, searched=searched, found=path)
                        )
                        continue
                    loaded[name] = library
                    queue.append(library)
                defined = loaded[name].library.versions_defined
                lacking = tuple(v for v in by.library.versions_needed.get(name, ()) if v not in defined)
                if defined and lacking:
                    problems.append(
                        LoadProblem(
                            library=name,
                            wanted_by=by.path,
                            searched=searched,
                            found=loaded[name].path,
                            missing_versions=lacking,
                        )
                    )
        return problems

    @functools.cached_property
    def _cache(self) -> dict[str, list[str]]:
        entries: defaultdict[str, list[str]] = defaultdict(list)
        program = shutil.which("ldconfig", path=f"/sbin:/usr/sbin:{os.defpath}")
        with contextlib.suppress(OSError):
            listing = process.run([program, "-p"], timeout=20).stdout if program else ""
            for name, path in re.findall(r"^\t(\S+) .* => (.*)$", listing, re.MULTILINE):
                entries[name].append(path)
        return dict(entries)


def _expand(folders: Sequence[str], origin: str) -> tuple[str, ...]:
    expanded = (
        folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin) for folder in folders if folder
    )
    return tuple(map(os.path.realpath, expanded))
