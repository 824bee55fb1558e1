"""Downloads what a repository leads to, and what that leads to in turn."""

import re
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from podfit.model.grouping import grouped
from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.sources.remote.addresses import Address, ChartAddress, GitAddress
from podfit.sources.remote.allowed import ANYWHERE, Allowed
from podfit.sources.remote.charts import ChartDownloads
from podfit.sources.remote.logins import Logins
from podfit.sources.remote.programs import DownloadError
from podfit.sources.remote.repositories import download_revision
from podfit.sources.remote.store import PLAIN_FILE, Store
from podfit.sources.remote.urls import Url
from podfit.sources.remote.versions import is_exact, is_pinned_revision
from podfit.sources.remote.web import Web, body

T = TypeVar("T")

_AT_ONCE = 8
_MOST_ROUNDS = 20
_LONGEST_MESSAGE = 300
_VERSIONED_URL = re.compile(r"://[^/]+/.*(?:[0-9]\.[0-9]+\.[0-9]|[0-9a-f]{40})")


def with_downloads(
    store: Store,
    read: Callable[[], T],
    *,
    allowed: Allowed = ANYWHERE,
    on_progress: Callable[[int, int], None] | None = None,
) -> T:
    """Calls `read`, downloads what that asked the store for, and repeats until it asks for nothing new.

    `on_progress` is given how many are done, and of how many.
    """
    for _ in range(_MOST_ROUNDS):
        result = read()
        new = [each for each in store.wanted if each not in store.attempts and each.url in allowed]
        needed = [each for each in new if not (_is_pinned(each) and store.stored(each))]
        if not needed:
            return result
        _download_all(store, needed, allowed, on_progress or (lambda done, total: None))
    return read()


def _is_pinned(address: Address) -> bool:
    """Whether it names content that does not change. A range, a branch or `latest` is looked up again."""
    if isinstance(address, ChartAddress):
        return bool(address.digest) or is_exact(address.version)
    if isinstance(address, GitAddress):
        return is_pinned_revision(address.revision)
    return _VERSIONED_URL.search(address.location) is not None


def _download_all(
    store: Store, addresses: Sequence[Address], allowed: Allowed, on_progress: Callable[[int, int], None]
) -> None:
    # Many folders of one revision are one download.
    alike = grouped(addresses, lambda each: replace(each, path="") if isinstance(each, GitAddress) else each)
    total = len(store.attempts) + len(addresses)
    on_progress(len(store.attempts), total)
    with tempfile.TemporaryDirectory(prefix="podfit-") as scratch, ThreadPoolExecutor(_AT_ONCE) as pool:
        download = partial(_download, store, ChartDownloads(store, Logins(Path(scratch))), allowed)
        for same, failure in zip(alike.values(), pool.map(download, alike), strict=True):
            store.attempts |= dict.fromkeys(same, failure)
            on_progress(len(store.attempts), total)


def _download(store: Store, charts: ChartDownloads, allowed: Allowed, address: Address) -> str:
    """Why it failed, or no text."""
    url, web = address.url, Web(allowed)
    if url is None:
        return "that is not a valid https, http, oci, ssh or git address"
    try:
        with store.draft() as draft:
            if isinstance(address, ChartAddress):
                charts.download(address, url, web, draft)
            elif isinstance(address, GitAddress):
                download_revision(store, address, url, web, draft)
            else:
                if (content := body(*web.open(url))).lstrip().startswith(b"<"):
                    raise DownloadError("it is a web page")
                (draft / PLAIN_FILE).write_bytes(content)
                store.add(address, draft, "", web.reached)
    except (DownloadError, OSError, ValueError) as error:
        return _without_secrets(str(error), url)[-_LONGEST_MESSAGE:] or "it failed"
    return "" if store.stored(address) else "the server gave another version"


def _without_secrets(message: str, url: Url) -> str:
    """A program may quote the password apart from its URL. A token may stand in the user's place."""
    message = with_bare_urls(message)
    secret = url.password or ("" if url.scheme == "ssh" else url.user)
    return message.replace(secret, "***") if len(secret) > 3 else message
