"""Downloads a chart with helm, from an index repository or an OCI registry."""

import json
import re
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from podfit.sources.remote.addresses import ChartAddress
from podfit.sources.remote.programs import DownloadError, run
from podfit.sources.remote.store import CHART_FILE, Store
from podfit.sources.remote.versions import newest
from podfit.sources.renderers.shapes import at, list_at, text_at, written_at
from podfit.sources.yaml.composer import ParseError, compose

_DIGEST = re.compile(r"^Digest: (\S+)", re.MULTILINE)
_TAG = re.compile(r"^Pulled: \S+:([^\s:/@]+)$", re.MULTILINE)
_NO_TLS = re.compile(r"HTTP response to HTTPS client|not look like a TLS handshake")
_LOOPBACK = re.compile(r"oci://(?:localhost|127\.0\.0\.1|\[::1\])(?::[0-9]+)?(?:/|$)")


class _Index(NamedTuple):
    name: str
    """Of the repository, in helm's configuration."""
    options: tuple[str, ...]
    entries: Any


class ChartDownloads:
    """Reads each repository's index once, into `scratch`."""

    def __init__(self, store: Store, scratch: Path) -> None:
        self._store, self._scratch = store, scratch
        self._indexes: dict[str, _Index | DownloadError] = {}
        self._locks: dict[str, Lock] = {}

    def download(self, address: ChartAddress, draft: Path) -> None:
        if address.is_oci:
            self._from_registry(address, draft)
        else:
            self._from_index(address, draft)

    def _from_registry(self, address: ChartAddress, draft: Path) -> None:
        """Helm checks what it pulls against the manifest's digests."""
        reference = f"{address.repository}/{address.name}"
        chart = (
            ["--", f"{reference}@{address.digest}"]
            if address.digest
            else [f"--version={address.version}", "--", reference]
        )
        try:
            said = _pull(draft, *["--plain-http"] * address.insecure, *chart)
        except DownloadError as error:
            # As for Docker, a registry on this machine needs no TLS.
            if not (_LOOPBACK.match(reference) and _NO_TLS.search(str(error))):
                raise
            said = _pull(draft, "--plain-http", *chart)
        digest = address.digest or next(iter(_DIGEST.findall(said)), "")
        tag = "" if address.digest else next(iter(_TAG.findall(said)), address.version)
        # A tag cannot hold a plus sign, so helm writes an underscore for it.
        self._store.add(address, draft, tag.replace("_", "+"), digest)

    def _from_index(self, address: ChartAddress, draft: Path) -> None:
        index = self._index(address.repository)
        digests = {
            written_at(each, "version"): text_at(each, "digest") for each in list_at(index.entries, address.name)
        }
        version = newest(digests, address.version)
        if version is None:
            raise DownloadError(f"the repository has no such {'version' if digests else 'chart'}")
        if (stored := self._store.stored(address)) and stored.version == version:
            return
        _pull(draft, *index.options, f"--version={version}", "--", f"{index.name}/{address.name}")
        stated = digests[version].removeprefix("sha256:").lower()
        if stated and stated != sha256((draft / CHART_FILE).read_bytes()).hexdigest():
            raise DownloadError("the archive does not have the digest that the index gives")
        self._store.add(address, draft, version)

    def _index(self, repository: str) -> _Index:
        with self._locks.setdefault(repository, Lock()):
            if repository not in self._indexes:
                try:
                    self._indexes[repository] = _read_index(repository, Path(tempfile.mkdtemp(dir=self._scratch)))
                except DownloadError as error:
                    self._indexes[repository] = error
        if isinstance(index := self._indexes[repository], DownloadError):
            raise index
        return index


def _read_index(repository: str, folder: Path) -> _Index:
    """A repository that the user has added to helm is used by that name, and so with its credentials."""
    options: tuple[str, ...] = (f"--repository-cache={folder}",)
    if name := _added_repositories(folder).get(repository):
        run("helm", "repo", "update", *options, "--", name, folder=folder)
    else:
        name, options = "fetched", (*options, f"--repository-config={folder / 'repositories.yaml'}")
        run("helm", "repo", "add", *options, "--", name, repository, folder=folder)
    try:
        index = compose((folder / f"{name}-index.yaml").read_text("utf-8", "replace"), stand_ins=False)
    except (ParseError, FileNotFoundError):
        raise DownloadError("the repository's index cannot be read") from None
    return _Index(name, options, at(index, "entries"))


def _added_repositories(folder: Path) -> dict[str, str]:
    """Their names, by address. Helm fails if there is none."""
    with suppress(DownloadError, ValueError):
        listed = json.loads(run("helm", "repo", "list", "--output=json", folder=folder).strip().rpartition("\n")[2])
        return {text_at(each, "url").rstrip("/"): text_at(each, "name") for each in list_at(listed)}
    return {}


def _pull(draft: Path, *arguments: str) -> str:
    said = run("helm", "pull", f"--destination={draft}", *arguments, folder=draft)
    archives = list(draft.iterdir())
    if len(archives) != 1:
        raise DownloadError("helm wrote no archive")
    archives[0].rename(draft / CHART_FILE)
    return said
