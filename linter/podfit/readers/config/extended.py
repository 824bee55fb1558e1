"""The files under `extends:`, which give policies, levels and rows. They run nothing and name no paths."""

from collections.abc import Iterator
from pathlib import Path

from podfit.model.settings import UsageError
from podfit.readers.config.files import read_checked
from podfit.readers.config.paths import policy_files
from podfit.readers.config.reading import Reading
from podfit.readers.fields import Field
from podfit.sources.files.workspace import Workspace
from podfit.sources.remote.addresses import GitAddress, repository_address
from podfit.sources.remote.versions import is_pinned_revision
from podfit.sources.schemas import load_schema

_KEYS = ("version", "rules", "policies", "kinds", "poolKinds")


class NotFetchedError(UsageError):
    """`podfit fetch` goes on from it."""


def extended_files(entries: Field, workspace: Workspace, reading: Reading) -> Iterator[Field]:
    config = load_schema("config")
    properties = {key: config["properties"][key] for key in _KEYS}
    schema = {"type": "object", "additionalProperties": False, "properties": properties, "$defs": config["$defs"]}
    for entry in filter(None, entries):
        if "://" not in entry.value and not entry.value.startswith(("git@", "github.com/")):
            for path in policy_files(entry, reading):
                yield read_checked(path, workspace.name(path), schema, reading.mistakes)
            continue
        address = repository_address(entry.value)
        if not (isinstance(address, GitAddress) and address.path and is_pinned_revision(address.revision)):
            reading.mistakes.add(entry.ref, "must be REPOSITORY//FILE?ref=REVISION, with a commit or a version's tag")
        elif fetched := workspace.store.find(address):
            yield read_checked(Path(fetched.path), str(address), schema, reading.mistakes)
        else:
            raise NotFetchedError(f"{entry.ref.span().position}: {address} {workspace.store.why_missing(address)}")
