"""Pulls a chart from an OCI registry, by the distribution specification."""

import hashlib
import json
import re
from dataclasses import replace
from http.client import HTTPResponse
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import parse_http_list, parse_keqv_list

from podfit.sources.remote.allowed import host_of
from podfit.sources.remote.logins import DOCKER_HUB, IDENTITY_TOKEN, Logins
from podfit.sources.remote.programs import DownloadError
from podfit.sources.remote.urls import Url
from podfit.sources.remote.versions import is_range, newest
from podfit.sources.remote.web import UnreachableError, Web, basic_login, body, link_from
from podfit.sources.renderers.shapes import list_at, text_at

MAX_ARCHIVE_BYTES = 100 * 2**20
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_CHART_LAYERS = ("application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip")
_NAME = re.compile(r"(?:/\w[\w.-]*)+", re.ASCII)
_TAG = re.compile(r"\w[\w.+-]*", re.ASCII)
_DIGEST = re.compile(r"(sha256|sha512):([0-9a-f]+)")
_NEXT_PAGE = re.compile(r"<([^>]+)>")
_MOST_PAGES = 1000


class Pulled(NamedTuple):
    archive: bytes
    version: str
    digest: str
    """Of the manifest."""


class Registry:
    """One chart's repository in a registry."""

    def __init__(self, chart: Url, web: Web, logins: Logins, *, insecure: bool) -> None:
        if not _NAME.fullmatch(chart.path):
            raise DownloadError("that is not the name of a chart in a registry")
        web.admit(chart)
        host = DOCKER_HUB if chart.host == "docker.io" else chart.host
        self._chart, self._logins = replace(chart, host=host), logins
        self._api = Url("https", host, chart.port, f"/v2{chart.path}")
        self._web = web.within(host_of(self._api))
        # As for Docker, a registry on this machine needs no TLS.
        self._may_lack_tls = insecure or chart.is_loopback
        self._headers = {"Accept": f"{_MANIFEST}, */*"}

    def pull(self, version: str, digest: str = "", pattern: str = "") -> Pulled:
        if digest:
            version = ""
        elif not version or is_range(version) or re.fullmatch(r"v?[0-9]+(?:\.[0-9]+)?", version):
            version = newest(self._tags(), version, pattern) or ""
        if not (_DIGEST.fullmatch(digest) or _TAG.fullmatch(version)):
            raise DownloadError("the registry has no such version")
        # A tag cannot hold a plus sign, so helm writes an underscore for it.
        manifest = body(*self._open(self._api.child(f"manifests/{digest or version.replace('+', '_')}")))
        digest = digest or f"sha256:{hashlib.sha256(manifest).hexdigest()}"
        layers = list_at(_parsed(_verified(manifest, digest)), "layers")
        layer = next((text_at(each, "digest") for each in layers if text_at(each, "mediaType") in _CHART_LAYERS), "")
        if not _DIGEST.fullmatch(layer):
            raise DownloadError("it is not a Helm chart")
        archive = body(*self._open(self._api.child(f"blobs/{layer}")), MAX_ARCHIVE_BYTES)
        return Pulled(_verified(archive, layer), version, digest)

    def _tags(self) -> list[str]:
        tags: list[str] = []
        page = self._api.child("tags/list")
        for _ in range(_MOST_PAGES):
            page, response = self._open(page)
            tags += (str(tag).replace("_", "+") for tag in list_at(_parsed(body(page, response)), "tags"))
            if not (link := _NEXT_PAGE.match(response.headers.get("Link", ""))):
                return tags
            page = link_from(page, link[1])
        raise DownloadError("the registry's list of tags has no end")

    def _open(self, url: Url) -> tuple[Url, HTTPResponse]:
        """TLS comes first even where a file says `insecure`, or a pull request could have a login sent in clear."""
        if url.origin != self._api.origin:
            return self._web.open(url)
        try:
            answered, response = self._web.open(url, self._headers)
        except UnreachableError:
            if not self._may_lack_tls:
                raise
            self._may_lack_tls, self._api = False, replace(self._api, scheme="http")
            return self._open(replace(url, scheme="http"))
        self._may_lack_tls = False
        if response.status != 401 or answered.origin != url.origin:
            return answered, response
        response.close()
        self._headers |= self._authorization(response.headers.get("WWW-Authenticate", ""))
        return self._web.open(url, self._headers)

    def _authorization(self, challenge: str) -> dict[str, str]:
        login = self._logins.for_registry(self._chart)
        scheme, _, rest = challenge.partition(" ")
        if scheme.lower() != "bearer":
            return basic_login(login.user, login.password)
        stated = parse_keqv_list([each for each in parse_http_list(rest) if each.partition("=")[2]])
        realm = link_from(self._api, stated.get("realm", ""))
        if realm.scheme != "https" and self._api.scheme == "https":
            raise DownloadError("the registry asks for a login without TLS")
        asked = {"service": stated["service"]} if "service" in stated else {}
        asked["scope"] = stated.get("scope") or f"repository:{self._chart.path[1:]}:pull"
        if login.user == IDENTITY_TOKEN:
            asked |= {"grant_type": "refresh_token", "refresh_token": login.password, "client_id": "podfit"}
            answer = self._web.open(realm, form=urlencode(asked).encode())
        else:
            query = "&".join(filter(None, (realm.query, urlencode(asked))))
            answer = self._web.open(replace(realm, query=query), basic_login(login.user, login.password))
        granted = _parsed(body(*answer))
        token = text_at(granted, "token") or text_at(granted, "access_token")
        if not (token.isascii() and token.isprintable()):
            raise DownloadError("the registry's token cannot be read")
        return {"Authorization": f"Bearer {token}"}


def _verified(content: bytes, digest: str) -> bytes:
    algorithm, _, stated = digest.partition(":")
    if hashlib.new(algorithm, content).hexdigest() != stated:
        raise DownloadError("what the registry sent does not have its digest")
    return content


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise DownloadError("the registry's answer cannot be read") from None
