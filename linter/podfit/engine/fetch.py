"""`podfit fetch`: fills the store with all that a check of the same paths would ask it for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.engine.review.base import checked_out, read_base
from podfit.sources.remote.addresses import Address
from podfit.sources.remote.downloads import is_allowed, with_downloads
from podfit.sources.remote.store import Store


@dataclass(frozen=True)
class Outcome:
    """Each address is given as text, without its credentials."""

    downloaded: tuple[str, ...]
    present: tuple[str, ...]
    left_out: tuple[str, ...]
    failed: dict[str, str]
    """With the reason for each."""


def fetch(request: Request, base: str | None, only: Sequence[str], on_progress: Callable[[int, int], None]) -> Outcome:
    """Raises `UsageError`."""
    request = replace(request, allow_remote=False)
    store = request.store

    def read() -> None:
        project = open_project(request)
        if base is not None:
            with checked_out(base, project) as checkout:
                read_base(checkout, project)

    with_downloads(store, read, only=only, on_progress=on_progress)
    failed = {address: failure for address, failure in store.attempts.items() if failure}
    others = [address for address in store.wanted if address not in failed]
    stored = {address: found for address in others if (found := store.stored(address))}
    downloaded = {address for address, found in stored.items() if found.folder in store.added}
    return Outcome(
        _names(store, downloaded),
        _names(store, stored.keys() - downloaded),
        _names(store, (each for each in others if each not in stored and not is_allowed(each, only))),
        {str(address): failed[address] for address in sorted(failed, key=str)},
    )


def _names(store: Store, addresses: Iterable[Address]) -> tuple[str, ...]:
    return tuple(
        sorted({f"{each} ({store.chosen[each]})" if each in store.chosen else str(each) for each in addresses})
    )
