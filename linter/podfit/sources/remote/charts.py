"""Downloads a chart, from an index repository or an OCI registry."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from podfit.sources.remote.addresses import ChartAddress
from podfit.sources.remote.allowed import Prefix
from podfit.sources.remote.logins import Login, Logins
from podfit.sources.remote.programs import DownloadError
from podfit.sources.remote.registries import MAX_ARCHIVE_BYTES, Registry
from podfit.sources.remote.store import CHART_FILE, Store
from podfit.sources.remote.urls import Url
from podfit.sources.remote.versions import newest
from podfit.sources.remote.web import Web, basic_login, body, link_from
from podfit.sources.renderers.shapes import at, list_at, text_at, written_at
from podfit.sources.yaml.composer import ParseError, compose

_MAX_INDEX_BYTES = 256 * 2**20


class _Index(NamedTuple):
    entries: Any
    login: Login
    reached: set[Url]


class ChartDownloads:
    """Reads each repository's index once."""

    def __init__(self, store: Store, logins: Logins) -> None:
        self._store, self._logins = store, logins
        self._indexes: dict[Url, _Index | DownloadError] = {}
        self._locks: dict[Url, Lock] = {}

    def download(self, address: ChartAddress, url: Url, web: Web, draft: Path) -> None:
        # With a slash, one repository's chart could be stored as another's.
        if "/" in address.name:
            raise DownloadError("that is not the name of a chart")
        if url.scheme == "oci":
            registry = Registry(url, web, self._logins, insecure=address.insecure)
            pulled = registry.pull(address.version, address.digest, address.tag_pattern)
            (draft / CHART_FILE).write_bytes(pulled.archive)
            self._store.add(address, draft, pulled.version, web.reached, pulled.digest)
        else:
            repository = replace(url, path=url.path.rpartition("/")[0])
            self._from_index(address, repository, web.within(Prefix(*repository.origin, repository.path)), draft)

    def _from_index(self, address: ChartAddress, repository: Url, web: Web, draft: Path) -> None:
        index = self._index(repository, web)
        web.reached.update(index.reached)
        entries = {written_at(each, "version"): each for each in reversed(list_at(index.entries, address.name))}
        version = newest(entries, address.version)
        if version is None:
            raise DownloadError(f"the repository has no such {'version' if entries else 'chart'}")
        if (stored := self._store.stored(address)) and stored.version == version:
            return
        link = str(next(iter(list_at(entries[version], "urls")), ""))
        archive = self._archive(repository, link, index.login, replace(web, tls=index.login.tls))
        stated = text_at(entries[version], "digest").removeprefix("sha256:").lower()
        if stated and stated != sha256(archive).hexdigest():
            raise DownloadError("the archive does not have the digest that the index gives")
        (draft / CHART_FILE).write_bytes(archive)
        self._store.add(address, draft, version, web.reached)

    def _archive(self, repository: Url, link: str, login: Login, web: Web) -> bytes:
        url = link_from(repository.child("index.yaml"), link)
        if url.scheme == "oci":
            path, _, tag = url.path.partition(":")
            return Registry(replace(url, path=path), web, self._logins, insecure=False).pull(tag).archive
        is_own = url.origin == repository.origin
        # As in helm, the repository's query goes with a relative link. It may be a token.
        url = replace(url, query=url.query or repository.query) if is_own and "://" not in link else url
        headers = basic_login(login.user, login.password) if is_own or login.for_any_host else {}
        headers["Accept"] = "application/gzip,application/octet-stream"
        return body(*web.open(url, headers), MAX_ARCHIVE_BYTES)

    def _index(self, repository: Url, web: Web) -> _Index:
        with self._locks.setdefault(repository, Lock()):
            if repository not in self._indexes:
                try:
                    self._indexes[repository] = _read_index(repository, self._logins.for_repository(repository), web)
                except DownloadError as error:
                    self._indexes[repository] = error
        if isinstance(index := self._indexes[repository], DownloadError):
            raise index
        return index


def _read_index(repository: Url, login: Login, web: Web) -> _Index:
    answer = replace(web, tls=login.tls).open(repository.child("index.yaml"), basic_login(login.user, login.password))
    try:
        index = compose(body(*answer, _MAX_INDEX_BYTES).decode("utf-8", "replace"), stand_ins=False)
    except ParseError:
        raise DownloadError("the repository's index cannot be read") from None
    return _Index(at(index, "entries"), login, set(web.reached))
