import zipfile

from support import FIXTURES

FROM_WINDOWS = FIXTURES / "bundle-1.zip"


def texts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}
