"""Where packages come from: the user's pip settings, under what the request names."""

from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from paddlemate.model.errors import BadInput
from paddlemate.model.sources import Sources
from paddlemate.model.text import say
from paddlemate.probes.pip_settings import configured_sources
from paddlemate.system import process
from paddlemate.system.urls import hide_credentials


def sources_for(prefix: Path, index_url: str | None, vendor_url: str | None) -> Sources:
    sources = configured_sources(process.user_environment(), prefix)
    if index_url:
        sources = replace(sources, index_url=index_url, no_index=False)
    return replace(sources, vendor_url=vendor_url)


def require_urls(*urls: str | None) -> None:
    for url in urls:
        if url is not None and not _is_url(url):
            raise BadInput("bad-usage", say("error.bad-url", url=hide_credentials(url)))


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return (reachable or parts.scheme == "file") and len(text.split()) == 1
