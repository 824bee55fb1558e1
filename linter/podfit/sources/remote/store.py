"""Keeps what was downloaded, once for each address and version. Reading it never uses the network."""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from podfit.model.doubts import Remedy
from podfit.sources import placeholders
from podfit.sources.files import disk
from podfit.sources.files.locations import store_folder
from podfit.sources.limits import MAX_FILE_BYTES
from podfit.sources.remote.addresses import Address, ChartAddress, FileAddress, GitAddress
from podfit.sources.remote.urls import Url
from podfit.sources.remote.versions import is_exact, newest

CHART_FILE, PLAIN_FILE = "chart.tgz", "file.yaml"
_RECORD, _CONTENT = "entry.json", "content"


class Fetched(NamedTuple):
    folder: str
    """The top of what was downloaded. Its files are not to be trusted, and may refer to nothing outside it."""
    path: str
    """The archive, file or folder that the address names."""
    version: str
    servers: tuple[str, ...] = ()
    """Those that the download was led to, as `SCHEME://HOST`."""


class _Record(NamedTuple):
    address: str
    version: str
    digest: str
    """As an OCI registry gave it."""
    checksum: str
    """Of the content as it was stored."""
    servers: str = ""
    """With spaces between."""


class Store:
    """One run's view of the store. It notes what is asked for, which is how `podfit fetch` learns what to download."""

    def __init__(self) -> None:
        self.wanted: dict[Address, None] = {}
        self.attempts: dict[Address, str] = {}
        """The addresses that this run tried to download, each with why it failed, or with no text."""
        self.chosen: dict[Address, str] = {}
        """The version that was taken for each range."""
        self.added: set[str] = set()
        """The folders that this run has filled."""
        self._checksums = disk.Memo()

    def find(self, address: Address) -> Fetched | None:
        if not _is_settled(address):
            return None
        self.wanted[address] = None
        fetched = self.stored(address)
        asked = _version_of(address)
        if fetched and _takes_newest(address) and not is_exact(asked):
            self.chosen |= {address: fetched.version} if fetched.version not in ("", asked) else {}
        return fetched

    def first_of(self, addresses: Sequence[Address]) -> Address:
        """The one that is stored, or else the first that has not failed. Those before it are no longer wanted."""
        untried = (each for each in addresses if not self.attempts.get(each))
        chosen = next(filter(self.stored, addresses), None) or next(untried, addresses[-1])
        for other in addresses[: addresses.index(chosen)]:
            self.wanted.pop(other, None)
        return chosen

    @contextmanager
    def noting_choices(self) -> Iterator[dict[Address, str]]:
        """Gives the part of `chosen` that is chosen meanwhile."""
        earlier, self.chosen = self.chosen, {}
        try:
            yield self.chosen
        finally:
            self.chosen = earlier | self.chosen

    def stored(self, address: Address) -> Fetched | None:
        """The newest intact entry that the address accepts."""
        entries = dict(self._entries(address))
        while entry := _best(address, entries):
            if self._is_intact(entry, entries[entry]):
                content, record = entry / _CONTENT, entries[entry]
                path = os.path.normpath(content / _inside(address))
                return Fetched(str(content), path, record.version, tuple(record.servers.split()))
            del entries[entry]
        return None

    def remedy(self, address: Address) -> Remedy:
        """For an address that `find` did not have."""
        if not _is_settled(address):
            advice = "If it is always the same, give it under `variables` or `varFiles` in .podfit.yaml."
            return Remedy("address-unknown", "no file settles the version or address of some charts or bases", advice)
        if self.attempts.get(address):
            advice = "Check the address, the network and the credentials of helm and git, then run `podfit fetch`."
            return Remedy("download-failed", "a download failed", advice, fails_strict=True)
        advice = "Run `podfit fetch` once; later checks need no network. Pulled charts can also go in `chartFolders`."
        return Remedy("not-fetched", "charts or remote bases are not downloaded", advice, fails_strict=True)

    def why_missing(self, address: Address) -> str:
        """Completes "ADDRESS "."""
        if not _is_settled(address):
            return "has a version or address that no file settles"
        failure = self.attempts.get(address)
        return f"could not be downloaded ({failure})" if failure else "is not downloaded (run `podfit fetch`)"

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder to download into, from which `add` can move it."""
        top = store_folder()
        top.mkdir(mode=0o700, parents=True, exist_ok=True)
        # CI systems cache only folders inside the project, where the store must not be taken for manifests.
        with suppress(FileExistsError), (top / ".gitignore").open("x") as ignored:
            ignored.write("*\n")
        with tempfile.TemporaryDirectory(prefix="draft-", dir=top, ignore_cleanup_errors=True) as folder:
            (Path(folder) / "entry" / _CONTENT).mkdir(parents=True)
            yield Path(folder) / "entry" / _CONTENT

    def add(self, address: Address, draft: Path, version: str, servers: Collection[Url] = (), digest: str = "") -> None:
        """Readers see all of an entry or none of it, since it arrives by one rename."""
        record = _Record(address.location, version, digest, disk.checksum(draft), " ".join(sorted(map(str, servers))))
        (draft.parent / _RECORD).write_text(json.dumps(record._asdict()))
        entry = _shelf(address) / _hashed(version or digest)
        entry.parent.mkdir(exist_ok=True)
        self._checksums.forget(entry)
        if dict(self._entries(address)).get(entry) != record or not self._is_intact(entry, record):
            shutil.rmtree(entry, ignore_errors=True)
            try:
                os.rename(draft.parent, entry)
            except OSError:
                # Another run may have stored it just now.
                if not (entry / _RECORD).exists():
                    raise
            self.added.add(str(entry / _CONTENT))
            self._checksums.forget(entry)

    def _entries(self, address: Address) -> Iterator[tuple[Path, _Record]]:
        shelf = _shelf(address)
        for file in map(shelf.joinpath, disk.glob(shelf, f"*/{_RECORD}")):
            with suppress(ValueError, TypeError):
                record = _Record(**json.loads(disk.content(file, MAX_FILE_BYTES)[0]))
                if file.parent.name == _hashed(record.version or record.digest):
                    yield file.parent, _Record(*map(str, record))

    def _is_intact(self, entry: Path, record: _Record) -> bool:
        return self._checksums.once(entry, lambda: disk.checksum(entry / _CONTENT)) == record.checksum


def _is_settled(address: Address) -> bool:
    """No download can supply one that a generator, a Secret or a pipeline fills in."""
    return bool(address.location) and isinstance(placeholders.mark(str(address)), str)


def _best(address: Address, entries: dict[Path, _Record]) -> Path | None:
    if isinstance(address, ChartAddress) and address.digest:
        return next((entry for entry, record in entries.items() if record.digest == address.digest), None)
    by_version, wanted = {record.version: entry for entry, record in entries.items()}, _version_of(address)
    if _takes_newest(address):
        version = newest(by_version, wanted, address.tag_pattern if isinstance(address, ChartAddress) else "")
        return None if version is None else by_version[version]
    return by_version.get(wanted)


def _takes_newest(address: Address) -> bool:
    return address.is_range if isinstance(address, GitAddress) else isinstance(address, ChartAddress)


def _version_of(address: Address) -> str:
    if isinstance(address, FileAddress):
        return ""
    return address.revision if isinstance(address, GitAddress) else address.version


def _inside(address: Address) -> str:
    if isinstance(address, GitAddress):
        return os.path.normpath(f"/{address.path}").lstrip("/\\")
    return CHART_FILE if isinstance(address, ChartAddress) else PLAIN_FILE


def _shelf(address: Address) -> Path:
    """The folder for all versions of one address. A query may select what a web server sends, so that counts."""
    name = address.url.for_web if address.url else address.location
    name = address.location.removesuffix(".git") if isinstance(address, GitAddress) else name
    return store_folder() / _hashed(f"{type(address).__name__} {name}")


def _hashed(text: object) -> str:
    return sha256(str(text).encode(errors="replace")).hexdigest()[:32]
