"""Reads an offline kit, and checks every file in it."""

import hashlib
import os
import re
from pathlib import Path

import msgspec

from paddlemate.model.errors import BadInput
from paddlemate.model.events import Monitor
from paddlemate.model.kit import FORMAT, MANIFEST, KitFile, Manifest
from paddlemate.model.text import first_few, say
from paddlemate.system import documents, files

_LARGEST_MANIFEST = 8 * documents.MIB
_PARTS = ("wheels", "conda", "models")
# What file managers leave beside the files that they copy. No installer reads these.
_LITTER = re.compile(
    r"""
    (^|/) (\. | (__MACOSX|@eaDir)/ | (desktop\.ini|(eh)?thumbs\w*\.db|Icon[\r\uf00d])$)
    # An NTFS stream that became a file. WSL writes its colon as U+F03A, and other tools drop or replace it.
    | [:\uf03a](?!.*\.(whl|conda|zip|gz|bz2)$) | Zone\.Identifier$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_whole: set[tuple[object, ...]] = set()  # The wizard asks again at each change of a choice.


def read_manifest(folder: Path) -> Manifest:
    if not files.size_of(folder / MANIFEST):
        raise BadInput("bad-kit", say("error.not-a-kit", path=str(folder)))
    try:
        document = documents.read_json(folder / MANIFEST, _LARGEST_MANIFEST)
        if document["format"] > FORMAT:
            raise BadInput("bad-kit", say("error.kit-newer", path=str(folder)))
        return msgspec.convert(document, Manifest)
    except (ValueError, TypeError, KeyError) as error:
        message = say("error.kit-damaged", path=str(folder), files=MANIFEST)
        raise BadInput("bad-kit", documents.with_cause(message, error), str(error)) from None


def require_whole(folder: Path, manifest: Manifest, monitor: Monitor) -> None:
    for name in manifest.files:
        if files.leads_outside(name) or not files.is_inside(folder / name, folder):
            raise BadInput("unsafe-path", say("error.kit-outside", path=name))
    present = (path for part in _PARTS for path in files.files_below(folder / part))
    names = {Path(path).relative_to(folder).as_posix() for path in present}
    listed = {name: file for name, file in manifest.files.items() if not _LITTER.search(name)}
    damaged = [name for name, file in listed.items() if not _is_whole(folder / name, file, monitor)]
    if damaged := damaged + sorted(name for name in names - listed.keys() if not _LITTER.search(name)):
        raise BadInput("bad-kit", say("error.kit-damaged", path=str(folder), files=first_few(damaged, 3)))


def described(path: Path, monitor: Monitor) -> KitFile:
    digest = hashlib.sha256()
    with open(files.long(path), "rb") as file:
        while chunk := file.read(2**20):
            monitor.check()
            digest.update(chunk)
        return KitFile(file.tell(), digest.hexdigest())


def _is_whole(path: Path, expected: KitFile, monitor: Monitor) -> bool:
    if not os.path.isfile(files.long(path)):
        return False
    status = os.stat(files.long(path))
    identity = (path, expected, status.st_mtime_ns, status.st_ctime_ns)
    if identity not in _whole and status.st_size == expected.size and described(path, monitor) == expected:
        _whole.add(identity)
    return identity in _whole
