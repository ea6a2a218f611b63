"""Finds a build's wheel on the vendor's pages, so that only that one file comes from there."""

import zipfile
from email.parser import BytesHeaderParser
from html.parser import HTMLParser
from pathlib import Path
from typing import IO, cast
from urllib.parse import parse_qs, unquote, urldefrag, urljoin, urlsplit

import requests
from msgspec.structs import replace

from paddlemate.model.build import Build
from paddlemate.model.environment import Distribution
from paddlemate.model.errors import Failure
from paddlemate.model.events import Monitor
from paddlemate.model.plan import Artifact
from paddlemate.model.text import say
from paddlemate.packages.cache import cached_path
from paddlemate.packages.download import download, with_sizes
from paddlemate.packages.remote_zip import RangesUnsupported, RemoteFile
from paddlemate.packages.tags import WheelTags, abi_of
from paddlemate.system import tasks
from paddlemate.system.http import Client, network_failure
from paddlemate.system.urls import hide_credentials, local_path


def source_url(build: Build, vendor_url: str | None) -> str:
    return f"{(vendor_url or build.source.base).rstrip('/')}/{build.source.path}"


def vendor_wheel(
    build: Build, python: str, vendor_url: str | None, client: Client, monitor: Monitor
) -> tuple[Artifact, Distribution]:
    """The wheel, and what it requires."""
    place = hide_credentials(source_url(build, vendor_url))
    stem = f"{build.package.replace('-', '_')}-{build.version}-"
    if build.source.kind == "vendor-file":
        links = [f"{place}{stem}cp{python.replace('.', '')}-{abi_of(python)}-linux_{build.arch}.whl"]
    else:
        place += f"{build.package}/" if build.source.kind == "vendor-index" else ""
        links = tasks.result(tasks.start(lambda: _links_on(place, client)), monitor)
    named = {unquote(urlsplit(link).path.rpartition("/")[2]): link for link in links}
    filename = WheelTags(python).best(name for name in named if name.lower().startswith(stem))
    if filename is None:
        raise Failure(
            "no-matching-wheel", say("error.not-at-vendor", build=build.label, python=python, url=place)
        )
    url, fragment = urldefrag(named[filename])
    path = local_path(url)
    artifact = Artifact(
        kind="wheel",
        name=build.package,
        version=build.version,
        filename=filename,
        url=hide_credentials(url),
        size=path.stat().st_size if path else None,
        sha256=parse_qs(fragment).get("sha256", [None])[0],
    )
    (artifact,) = with_sizes([artifact], client, monitor)
    requires, unpacked_size = _inspect(artifact, client, monitor)
    distribution = Distribution(name=build.package, version=build.version, requires=requires)
    return replace(artifact, unpacked_size=unpacked_size), distribution


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (target := dict(attrs).get("href")):
            self.found.append(target.strip())


def _links_on(url: str, client: Client) -> list[str]:
    links = _Links()
    if path := local_path(url):
        if path.is_dir() and not (path / "index.html").exists():
            return [child.as_uri() for child in path.iterdir()]
        links.feed((path / "index.html" if path.is_dir() else path).read_text("utf-8", "replace"))
        return [urljoin(url, link) for link in links.found]
    try:
        with client.get(url, Accept="text/html") as response:
            response.raise_for_status()
            links.feed(response.content.decode("utf-8", "replace"))
    except requests.RequestException as error:
        raise network_failure(url, error) from None
    # A page on the web has no business naming a file on this machine.
    return [target for link in links.found if not local_path(target := urljoin(response.url, link))]


def _inspect(artifact: Artifact, client: Client, monitor: Monitor) -> tuple[tuple[str, ...], int]:
    try:
        if path := local_path(artifact.url):
            return _read_wheel(path)
        if artifact.size and not cached_path(artifact).exists():
            remote = cast(IO[bytes], RemoteFile(client, artifact.url, artifact.size))
            try:
                return tasks.result(tasks.start(lambda: _read_wheel(remote)), monitor)
            except (RangesUnsupported, requests.RequestException):
                pass
        # Only the whole file will tell. It stays in the cache, so it is fetched once.
        download([artifact], client, monitor)
        return _read_wheel(cached_path(artifact))
    except zipfile.BadZipFile:
        cached_path(artifact).unlink(missing_ok=True)
        raise Failure("hash-mismatch", say("error.not-a-wheel", url=artifact.url)) from None


def _read_wheel(file: Path | IO[bytes]) -> tuple[tuple[str, ...], int]:
    with zipfile.ZipFile(file) as wheel:
        names = [
            name for name in wheel.namelist() if name.endswith(".dist-info/METADATA") and name.count("/") == 1
        ]
        if not names:
            raise zipfile.BadZipFile
        headers = BytesHeaderParser().parsebytes(wheel.read(names[0]))
        return tuple(headers.get_all("Requires-Dist", [])), sum(entry.file_size for entry in wheel.infolist())
