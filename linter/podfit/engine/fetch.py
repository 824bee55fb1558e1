"""`podfit fetch`: fills the store with all that a check of the same paths would ask it for."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.engine.review.base import checked_out, read_base
from podfit.model.settings import UsageError
from podfit.readers.config.extended import NotFetchedError
from podfit.sources.files.locations import repository_root
from podfit.sources.git.export import export
from podfit.sources.git.objects import read_commit
from podfit.sources.git.repository import Repository
from podfit.sources.remote.addresses import Address
from podfit.sources.remote.allowed import ANYWHERE, Allowed, Prefix, host_of, parse_prefix
from podfit.sources.remote.downloads import with_downloads
from podfit.sources.remote.store import Store
from podfit.sources.remote.urls import parse_url

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Outcome:
    """Each address is given as text, without its credentials."""

    downloaded: tuple[str, ...]
    present: tuple[str, ...]
    left_out: tuple[str, ...]
    failed: dict[str, str]
    """With the reason for each."""


def fetch(
    request: Request, base: str | None, only: Sequence[str], on_progress: OnProgress, hosts_of: str | None = None
) -> Outcome:
    """Raises `UsageError`."""
    request = replace(request, allow_remote=False)
    store = request.store
    allowed = Allowed(tuple(map(parse_prefix, only))) if only or hosts_of is not None else ANYWHERE
    if hosts_of is not None:
        allowed = allowed.also(_hosts_of(hosts_of, request, on_progress))

    def read() -> None:
        try:
            project = open_project(request)
        except NotFetchedError:
            return
        if base is not None:
            with checked_out(base, project) as checkout:
                read_base(checkout, project)

    with_downloads(store, read, allowed=allowed, on_progress=on_progress)
    failed = {address: failure for address in store.wanted if (failure := store.attempts.get(address))}
    others = [address for address in store.wanted if address not in failed]
    stored = {address: found for address in others if (found := store.stored(address))}
    downloaded = {address for address, found in stored.items() if found.folder in store.added}
    return Outcome(
        _names(store, downloaded),
        _names(store, stored.keys() - downloaded),
        _names(store, (each for each in others if each not in stored and each.url not in allowed)),
        {str(address): failed[address] for address in sorted(failed, key=str)},
    )


def _hosts_of(ref: str, request: Request, on_progress: OnProgress) -> set[Prefix]:
    """Those that the revision names, and those that they lead to: most keep their archives on another host.

    It is read under its own configuration, since the work tree's `variables` could put any host into its files.
    """
    root = repository_root(request.cwd.resolve())
    if root is None or (commit := Repository(root).commit(ref)) is None:
        raise UsageError(f"--hosts-of: there is no revision '{ref}' here; run `git fetch` for it, inside the clone")
    store = request.store
    with tempfile.TemporaryDirectory(prefix="podfit-") as folder:
        copy = Path(folder).resolve() / root.name
        (copy / ".git").mkdir(parents=True)
        repository = Repository(root, may_fetch=True)
        export(repository, read_commit(repository, commit), copy)
        then = _in_copy(request, root, copy)

        def read() -> None:
            # A revision with nothing to check names no host.
            with suppress(UsageError):
                open_project(then)

        with_downloads(store, read, on_progress=on_progress)
    named, store.wanted = store.wanted, {}
    led_to = (parse_url(server) for each in named if (found := store.stored(each)) for server in found.servers)
    return {host_of(url) for url in (*(each.url for each in named), *led_to) if url}


def _in_copy(request: Request, root: Path, copy: Path) -> Request:
    """For every cluster, and for those of the paths that the copy has."""

    def moved(given: Path) -> Path | None:
        path = Path(os.path.abspath(request.cwd.resolve() / given))
        path = copy / path.relative_to(root) if path.is_relative_to(root) else path
        return path if path.exists() else None

    cwd = moved(Path()) or copy
    paths = tuple(filter(None, map(moved, request.paths))) or (cwd,)
    return Request(paths, config=request.config and moved(request.config), cwd=cwd, store=request.store)


def _names(store: Store, addresses: Iterable[Address]) -> tuple[str, ...]:
    return tuple(
        sorted({f"{each} ({store.chosen[each]})" if each in store.chosen else str(each) for each in addresses})
    )
