"""Makes every HTTP request for a download. Helm cannot be told which hosts to keep to, so it makes none."""

import base64
import ssl
import time
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from http.client import HTTPException, HTTPResponse
from urllib.error import URLError
from urllib.parse import urljoin

from podfit import __version__
from podfit.sources.limits import MAX_FILE_BYTES
from podfit.sources.remote.allowed import Allowed, Prefix
from podfit.sources.remote.programs import DOWNLOAD_SECONDS, DownloadError
from podfit.sources.remote.urls import Url, parse_url

_MOST_REDIRECTS = 10
_BUSY = (429, 500, 502, 503, 504)
_PAUSES, _LONGEST_PAUSE = (0.5, 2), 30
"""In seconds."""
_REDIRECTS = (301, 302, 303, 307, 308)


class UnreachableError(DownloadError):
    """Nothing answers there, or not in TLS."""


@dataclass(frozen=True)
class Web:
    """The way out for one download."""

    allowed: Allowed
    reached: set[Url] = field(default_factory=set)
    """The servers that it was led to, without paths."""
    tls: ssl.SSLContext | None = None

    def within(self, prefix: Prefix) -> "Web":
        return replace(self, allowed=self.allowed.also([prefix]))

    def admit(self, url: Url) -> None:
        if url not in self.allowed:
            raise DownloadError(f"it leads to {url}, which is not allowed; name that with --only")
        self.reached.add(Url(url.scheme, url.host, url.port))

    def open(
        self, url: Url, headers: Mapping[str, str] | None = None, form: bytes | None = None
    ) -> tuple[Url, HTTPResponse]:
        """The last answer, whatever its status, and who gave it. Credentials go only to the first server."""
        sent = {"User-Agent": f"podfit/{__version__}", **basic_login(url.user, url.password), **(headers or {})}
        for _ in range(_MOST_REDIRECTS):
            response = self._ask_patiently(url, sent, form)
            if response.status not in _REDIRECTS:
                return url, response
            response.close()
            following, form = link_from(url, response.headers.get("Location", "")), None
            if following.origin != url.origin:
                sent.pop("Authorization", None)
            url = following
        raise DownloadError("the server redirects without end")

    def _ask_patiently(self, url: Url, headers: Mapping[str, str], form: bytes | None) -> HTTPResponse:
        for usual in _PAUSES:
            response = self._ask(url, headers, form)
            asked = response.headers.get("Retry-After", "")
            pause = int(asked) if asked.isdecimal() else usual
            if response.status not in _BUSY or pause > _LONGEST_PAUSE:
                return response
            response.close()
            time.sleep(pause)
        return self._ask(url, headers, form)

    def _ask(self, url: Url, headers: Mapping[str, str], form: bytes | None) -> HTTPResponse:
        if url.scheme not in ("http", "https"):
            raise DownloadError(f"it leads to {url}, which is no web address")
        self.admit(url)
        # Unlike the default opener, this one follows no redirect by itself.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.ProxyHandler({} if url.is_loopback else None))
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler(context=self.tls))
        request = urllib.request.Request(url.for_web, form, dict(headers))
        try:
            response: HTTPResponse = opener.open(request, timeout=DOWNLOAD_SECONDS)
        except URLError as error:
            failure = DownloadError if isinstance(error.reason, ssl.SSLCertVerificationError) else UnreachableError
            raise failure(f"{url.authority} cannot be reached: {error.reason}") from None
        except HTTPException:
            raise DownloadError(f"{url} gave no proper answer") from None
        return response


def body(url: Url, response: HTTPResponse, most_bytes: int = MAX_FILE_BYTES) -> bytes:
    content, deadline = bytearray(), time.monotonic() + DOWNLOAD_SECONDS
    with response:
        if response.status != 200:
            raise DownloadError(f"{url} answered {response.status} {response.reason}")
        try:
            while chunk := response.read1(2**16):
                content += chunk
                if len(content) > most_bytes or time.monotonic() > deadline:
                    raise DownloadError(f"it is larger than {most_bytes // 2**20} MiB, or too slow")
        except HTTPException:
            raise DownloadError("the server sent only part of it") from None
        if response.length:
            raise DownloadError("the server sent only part of it")
    return bytes(content)


def link_from(page: Url, link: str) -> Url:
    if not link or (url := parse_url(urljoin(page.for_web, link))) is None:
        raise DownloadError(f"{page} leads to no address that can be downloaded")
    return url


def basic_login(user: str, password: str) -> dict[str, str]:
    encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
    return {"Authorization": f"Basic {encoded}"} if user or password else {}
