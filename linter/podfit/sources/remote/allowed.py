"""Which addresses a run may download from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.model.settings import UsageError
from podfit.sources.remote.urls import DEFAULT_PORTS, Url, parse_url

_USUAL_PORT = 0
# Servers differ in what they take for a step upwards: some decode twice, or end a part at a semicolon.
_CLIMBS = re.compile(r"(?:^|/)\.\.(?:[/;]|$)|[\\%]")


@dataclass(frozen=True)
class Prefix:
    """It stands for whole parts: `example.com` does not cover `example.com.test`. A part that is left out is any."""

    scheme: str = ""
    host: str = ""
    port: int | None = None
    path: str = ""

    def covers(self, url: Url) -> bool:
        scheme, host, port = url.origin
        ports = (None, port, _USUAL_PORT) if port == DEFAULT_PORTS[scheme] else (None, port)
        path, start = unquote(url.path).strip("/"), unquote(self.path).strip("/")
        is_below = not _CLIMBS.search(path) and (path.startswith(f"{start}/") or path in (start, f"{start}.git"))
        return (
            self.scheme in ("", scheme) and self.host in ("", host) and self.port in ports and (is_below or not start)
        )


@dataclass(frozen=True)
class Allowed:
    prefixes: tuple[Prefix, ...] | None = None
    """None allows every address."""

    def __contains__(self, url: Url | None) -> bool:
        return self.prefixes is None or (url is not None and any(each.covers(url) for each in self.prefixes))

    def also(self, prefixes: Iterable[Prefix]) -> "Allowed":
        return self if self.prefixes is None else Allowed((*self.prefixes, *prefixes))


ANYWHERE = Allowed()


def host_of(url: Url) -> Prefix:
    """By any scheme, since a registry or a Git host answers to several."""
    scheme, host, port = url.origin
    return Prefix("", host, _USUAL_PORT if port == DEFAULT_PORTS[scheme] else port)


def parse_prefix(text: str) -> Prefix:
    """Raises `UsageError`."""
    if text.endswith("://") and text[:-3] in DEFAULT_PORTS:
        return Prefix(text[:-3])
    if url := parse_url(text):
        return Prefix(url.scheme, url.host, url.port, url.path)
    if "://" not in text and (url := parse_url(f"https://{text}")):
        return Prefix("", url.host, url.port, url.path)
    raise UsageError(f"--only takes the start of an address, with its whole host, not '{with_bare_urls(text)}'")
