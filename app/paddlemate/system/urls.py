import re
from pathlib import Path
from urllib.parse import urlsplit

from paddlemate.system import WINDOWS


def hide_credentials(text: str) -> str:
    """Drops `user:password@` from every URL in a text."""
    return re.sub(r'(?<=://)[^/\s"]*@', "", text) if "@" in text else text


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return (reachable or parts.scheme == "file") and len(text.split()) == 1


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def origin_of(url: str) -> str:
    """The same for each way to spell one server."""
    scheme = urlsplit(url).scheme
    return f"{scheme}://{host_of(url).lower().removesuffix(':443' if scheme == 'https' else ':80')}"


def local_path(url: str) -> Path | None:
    from urllib.request import url2pathname

    parts = urlsplit(url)
    if parts.scheme != "file":
        return None
    share = f"//{parts.netloc}" if WINDOWS and parts.netloc not in ("", "localhost") else ""
    return Path(url2pathname(share + parts.path))
