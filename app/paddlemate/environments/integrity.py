"""Installed files against their packages' records."""

import base64
import functools
import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from paddlemate.environments.records import Entry, conda_files, conda_record_of
from paddlemate.model.environment import Distribution
from paddlemate.model.events import Monitor
from paddlemate.model.inspection import Damage, Overlap
from paddlemate.system import files
from paddlemate.system.workers import side_by_side

Records = Mapping[Distribution, Sequence[Entry]]

# The parts of a namespace package each ship its `__init__.py`, in a line or two that may differ.
_LARGEST_NAMESPACE_FILE = 1024
_WORTH_A_THREAD = 2**20


def find_overlaps(records: Records) -> tuple[tuple[Overlap, ...], set[str]]:
    """Packages that disagree about the same files, and the files that may be shared without harm."""
    counts = Counter(entry.path for entries in records.values() for entry in entries)
    claims: defaultdict[str, list[tuple[Distribution, Entry]]] = defaultdict(list)
    for distribution, entries in records.items():
        for entry in entries:
            if counts[entry.path] > 1:
                claims[entry.path].append((distribution, entry))
    disputes: defaultdict[tuple[Distribution, ...], list[str]] = defaultdict(list)
    harmless = set()
    for path, claimed in claims.items():
        if len({entry.digest for _, entry in claimed}) < 2:
            continue
        is_namespace = path.endswith(f"{os.sep}__init__.py") and all(
            (entry.size or 0) < _LARGEST_NAMESPACE_FILE for _, entry in claimed
        )
        owners = tuple(dict.fromkeys(owner for owner, _ in claimed))
        if is_namespace or not claimed[0][1].is_code or len(owners) < 2 or all(o.from_conda for o in owners):
            harmless.add(path)
        else:
            disputes[owners].append(path)
    widest = [owners for owners in disputes if not any(set(owners) < set(other) for other in disputes)]
    return tuple(Overlap(owners, tuple(disputes[owners])) for owners in widest), harmless


def find_leftovers(records: Records, needed: Collection[str]) -> Iterator[str]:
    """A package folder wins over a module of the same name, so one from another version hides it."""
    owned = {entry.path for entries in records.values() for entry in entries}
    for distribution, entries in records.items():
        for entry in entries if distribution.name in needed and not distribution.external else ():
            if not entry.path.endswith(".py") or entry.path.endswith("__init__.py"):
                continue
            rival = f"{entry.path[:-3]}{os.sep}__init__.py"
            if rival not in owned and os.access(rival, os.F_OK):
                yield from (path for path in files.files_below(os.path.dirname(rival)) if path not in owned)


class FileChecker:
    """Collects `damage`, and apart from it the missing files that may have been `pruned` on purpose."""

    def __init__(self, prefix: Path, shared: Collection[str], monitor: Monitor) -> None:
        self._prefix, self._shared, self._monitor = prefix, shared, monitor
        self.damage: list[Damage] = []
        self.pruned: list[Damage] = []

    def thoroughly(self, distribution: Distribution, entries: Sequence[Entry], hashes: bool) -> None:
        if distribution.from_conda:
            # conda-forge changes binaries after pip has recorded them, so only conda's record holds.
            self.conda_package(distribution.name, hashes, distribution)
            return
        faults = self._faults(entries, hashes)
        installer = files.read_text(Path(distribution.metadata_path, "INSTALLER")).strip()
        if not entries and installer in ("pip", "uv"):
            faults["missing"] = (os.path.join(distribution.metadata_path, "RECORD"),)
        self._note(_undamaged(distribution), faults)

    def lightly(self, distribution: Distribution, entries: Sequence[Entry]) -> None:
        """For a package that the framework does not need: only code that is gone, and binaries' sizes."""
        watched = [
            entry
            for entry in (() if distribution.from_conda else entries)
            if (entry.is_binary and entry.is_code)
            or (entry.name.endswith(".py") and not files.exists(entry.path))
        ]
        self._note(_undamaged(distribution), self._faults(watched, hashes=False))

    def conda_package(self, name: str, hashes: bool, distribution: Distribution | None = None) -> None:
        if record := conda_record_of(self._prefix, name, distribution):
            site = Path(distribution.metadata_path).parent if distribution else self._prefix
            label = " ".join(record.name.rsplit("-", 2)[:2])
            faults = self._faults(conda_files(record, site), hashes)
            self._note(Damage(name=name, label=label, conda_record=str(record)), faults)

    def _note(self, package: Damage, faults: dict[str, tuple[str, ...]]) -> None:
        if pruned := faults.pop("pruned", None):
            self.pruned.append(replace(package, missing=pruned))
        if faults:
            self.damage.append(_with_faults(package, faults))

    def _faults(self, entries: Sequence[Entry], hashes: bool) -> dict[str, tuple[str, ...]]:
        entries = [entry for entry in entries if entry.digest and entry.path not in self._shared]
        if hashes:
            self._hash_large_files(entries)
        found: defaultdict[str, list[str]] = defaultdict(list)
        for entry in entries:
            if fault := self._fault(entry, hashes):
                found[fault].append(entry.path)
        return {fault: tuple(paths) for fault, paths in found.items()}

    def _hash_large_files(self, entries: Sequence[Entry]) -> None:
        """Side by side, into the cache. Without SHA instructions, this is most of a diagnosis."""
        large = [entry for entry in entries if (entry.size or 0) > _WORTH_A_THREAD]
        large.sort(key=lambda entry: entry.size or 0, reverse=True)
        side_by_side([functools.partial(self._fault, entry, True) for entry in large], self._monitor)

    def _fault(self, entry: Entry, hashes: bool) -> str | None:
        self._monitor.check()
        # Tools rewrite these notes on how a package came, and nothing imports them.
        if ".dist-info/" in entry.name and not entry.name.endswith(".dist-info/METADATA"):
            return None
        try:
            status = os.stat(files.long(entry.path))
            if entry.size is not None and status.st_size != entry.size:
                return "cut-short" if status.st_size < entry.size else "changed"
            if hashes and entry.digest.partition("=")[0] not in ("md5", "sha1", "sha384", "sha512"):
                # On Windows, ctime is when the file was made.
                known = _spellings(entry.path, status.st_ino, status.st_ctime_ns, status.st_mtime_ns)
                return None if entry.digest.removeprefix("sha256=").rstrip("=") in known else "changed"
        except (FileNotFoundError, NotADirectoryError):
            return "pruned" if entry.may_be_pruned() else "missing"
        except OSError:
            return "unreadable"
        return None


def _undamaged(distribution: Distribution) -> Damage:
    return Damage(name=distribution.name, label=distribution.label, distribution=distribution)


def _with_faults(damage: Damage, faults: Mapping[str, tuple[str, ...]]) -> Damage:
    return replace(
        damage,
        missing=faults.get("missing", ()),
        cut_short=faults.get("cut-short", ()),
        changed=faults.get("changed", ()),
        unreadable=faults.get("unreadable", ()),
    )


@functools.lru_cache(maxsize=2**16)
def _spellings(path: str, *_identity: int) -> tuple[str, str]:
    """A file's SHA-256 as pip and as conda write it. Cached, since a repair diagnoses after each fix."""
    with open(files.long(path), "rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    return base64.urlsafe_b64encode(digest.digest()).rstrip(b"=").decode(), digest.hexdigest()
