"""Which configured address's user name and password go with a request."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from requests.utils import get_netrc_auth

from paddlemate.model.sources import Sources
from paddlemate.system.urls import origin_of

Login = tuple[str, str]

_TOKEN = re.compile(r"/t/|\?|(?=[a-z]*\d)[a-z\d]{16,}", re.IGNORECASE)


def login_for(url: str, sources: Sources) -> Login | None:
    """That of the index that the address belongs to. Where several could be meant, none."""
    if owner := _owner(url, sources):
        return _login(owner)
    logins = {_login(configured) for configured in _on_host(url, sources)}
    return logins.pop() if len(logins) == 1 else None


def remember_links(page: str, urls: Iterable[str], sources: Sources) -> None:
    """An index's files often lie outside its own path."""
    if len(_on_host(page, sources)) > 1 and (owner := _owner(page, sources)):
        for url in urls:
            if origin_of(url) == origin_of(page):
                sources.notes.linked_by.setdefault(url, owner)


def is_private(url: str, sources: Sources) -> bool:
    """pip would log in to it, or its address holds what looks like a token."""
    after_host = url.partition(urlsplit(url).netloc)[2]
    return bool(any(map(_login, _on_host(url, sources))) or get_netrc_auth(url) or _TOKEN.search(after_host))


def _owner(url: str, sources: Sources) -> str | None:
    above = [configured for configured in _on_host(url, sources) if _is_below(url, configured)]
    nearest = max(above, key=lambda configured: (len(_path(configured)), "@" in configured), default=None)
    linker = sources.notes.linked_by.get(url.removesuffix(".metadata"))
    return linker if linker and (not nearest or _is_below(linker, nearest)) else nearest


def _on_host(url: str, sources: Sources) -> list[str]:
    """An http:// index may send us on to https://. The other way would expose the password."""
    origins = (origin_of(url), origin_of(url).replace("https:", "http:", 1))
    return [configured for configured in sources.urls if origin_of(configured) in origins]


def _is_below(url: str, base: str) -> bool:
    return _path(url).startswith(_path(base))


def _path(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/") + "/"


def _login(url: str) -> Login | None:
    parts = urlsplit(url)
    return (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
