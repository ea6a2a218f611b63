"""Fetches a channel's index for rattler, with the certificates, proxy and resuming that wheels get.

rattler is given a made-up address and this server as its proxy. That address is the same in every run,
which a port on loopback is not, so rattler's own cache keeps working.
"""

import base64
import hashlib
import secrets
import shutil
from urllib.parse import urlsplit

import requests
from msgspec.structs import replace

from paddlemate.model.events import Monitor
from paddlemate.model.plan import Artifact
from paddlemate.model.sources import Sources
from paddlemate.packages import loopback
from paddlemate.packages.cache import cached_path, partial_path
from paddlemate.packages.download import fetch
from paddlemate.packages.transfer import is_web_page, locked, total_size
from paddlemate.system.http import Client, LoginPage
from paddlemate.system.urls import hide_credentials, host_of

_SMALL = 2**20  # A larger file goes through the cache, where it can be resumed.
_ASKED = ("If-None-Match", "If-Modified-Since")
_ANSWERED = ("ETag", "Last-Modified", "Cache-Control")
_PLAIN_INDEX = "/repodata.json"  # the one form of it that every channel has


class CondaProxy(loopback.Server):
    def __init__(self, channel: str, sources: Sources, monitor: Monitor) -> None:
        super().__init__(_Handler, monitor)
        self.client = Client.of(replace(sources, proxy=sources.conda_proxy, conda_channel=channel))
        parts = urlsplit(channel)
        self._real = f"{parts.scheme}://{host_of(channel)}"
        self._made_up = f"http://{hashlib.sha256(self._real.encode()).hexdigest()[:16]}.invalid"
        self.channel = self._made_up + parts.path

    @property
    def variables(self) -> dict[str, str]:
        """HTTPS is refused here, so that rattler reaches nothing by itself."""
        proxy = f"http://paddlemate:{self.key}@{self.address}"
        values = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}
        return values | {name.upper(): value for name, value in values.items()}

    def with_real_address(self, text: str) -> str:
        return text.replace(self._made_up, self._real)

    def allows(self, url: str, authorization: str) -> bool:
        expected = b"Basic " + base64.b64encode(f"paddlemate:{self.key}".encode())
        return secrets.compare_digest(authorization.encode(), expected) and url.startswith(
            f"{self._made_up}/"
        )


class _Handler(loopback.Handler):
    server: CondaProxy

    def do_HEAD(self) -> None:
        self.do_GET()

    def answer(self) -> None:
        server = self.server
        if not server.allows(self.path, self.headers.get("Proxy-Authorization", "")):
            return self.reply(403, {})
        if server.failure:
            raise server.failure
        url = server.with_real_address(self.path)
        response, content = server.client.persist(url, lambda: self._ask(url), server.monitor)
        with response:
            headers = {name: response.headers[name] for name in _ANSWERED if name in response.headers}
            if content is None:
                return self._send_large(url, response, headers)
            return self.reply(response.status_code if response.ok else 404, headers, content)

    def _ask(self, url: str) -> tuple[requests.Response, bytes | None]:
        """With its content, unless that is large."""
        conditions = {name: self.headers[name] for name in _ASKED if name in self.headers}
        response = self.server.client.get(url, **conditions)
        # Some servers answer 403 for a file that they lack.
        is_absent = response.status_code in (404, 410) or (
            response.status_code == 403 and not url.endswith(_PLAIN_INDEX)
        )
        if not is_absent:
            response.raise_for_status()
        if response.status_code != 200 or self.command == "HEAD":
            return response, b""
        if (size := total_size(response)) is None or size > _SMALL:
            return response, None
        if is_web_page(response.content):
            raise LoginPage(hide_credentials(url))
        return response, response.content

    def _send_large(self, url: str, response: requests.Response, headers: dict[str, str]) -> None:
        """The file changes under its name, so rattler's cache keeps it and ours does not."""
        client, monitor, size = self.server.client, self.server.monitor, total_size(response)
        index = Artifact(kind="conda", name="repodata", version="", filename="repodata", url=url, size=size)
        path = cached_path(index)
        with locked(path.with_name("in-use"), monitor):
            path.unlink(missing_ok=True)
            if is_resumed := partial_path(index).exists():
                response.close()
            fetch([index], client, monitor, None if is_resumed else response)
            with path.open("rb") as file:
                self.reply(200, headers | {"Content-Length": str(path.stat().st_size)})
                shutil.copyfileobj(file, self.wfile)
            path.unlink()
