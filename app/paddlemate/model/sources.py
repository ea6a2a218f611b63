from msgspec import Struct


class Sources(Struct, frozen=True, kw_only=True):
    """Where packages come from. These URLs may hold credentials: never print or store them."""

    index_url: str | None = None  # None leaves the default to uv
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    constraint_files: tuple[str, ...] = ()
    no_index: bool = False
    certificates: str | None = None
    vendor_url: str | None = None

    @property
    def urls(self) -> list[str]:
        return [
            url for url in (self.index_url, self.vendor_url, *self.extra_index_urls, *self.find_links) if url
        ]
