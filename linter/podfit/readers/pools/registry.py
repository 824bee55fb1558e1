"""Which module reads which documents. A module is imported only when a document needs it."""

from collections.abc import Iterable
from importlib import import_module

from podfit.model.kinds import Role, kind_of
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document


def read_formats(documents: Iterable[Document]) -> Found:
    by_module: dict[str, list[Document]] = {}
    for document in documents:
        module = _module_for(document)
        if module is not None:
            by_module.setdefault(module, []).append(document)
    found = Found()
    for module, own in sorted(by_module.items()):
        found.add(import_module(f"{__package__}.{module}").read(own))
    return found


def _module_for(document: Document) -> str | None:
    kind = kind_of(document.api_version, document.kind)
    return kind.reader if kind.role is Role.POOL else None
