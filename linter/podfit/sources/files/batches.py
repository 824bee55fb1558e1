"""Caches plain files, parsed and read, a few dozen to an entry: one entry for each would cost more than it saves."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from zlib import crc32

from podfit.sources.documents import Document, Loaded, Reader
from podfit.sources.files.cache import cached
from podfit.sources.files.plain import PlainFiles, Read, is_of_no_interest
from podfit.sources.files.walk import MANIFESTS

_USUAL_BATCH = 32
_FEWEST_FILES = 64
_LARGEST_TEXT = 2**20
"""Larger files are mostly passed over unparsed, and hashing them would be the greater cost."""


def preload(plain: PlainFiles, files: Sequence[str], reader: Reader) -> dict[Document, Any]:
    """Loads the files into `plain`, and returns what `reader` makes of their documents."""
    paths = [path for path in files if path.endswith(MANIFESTS) and path not in plain.named]
    if not plain.workspace.use_cache or len(paths) < _FEWEST_FILES:
        return {}
    context = f"{reader.key}\0{sorted(plain.cluster.variables.items())}"
    readings: dict[Document, Any] = {}
    for batch in _batches(plain, paths):
        parts = (f"\0{name}\0{len(read.text)}\0{read.text}" for name, _, read in batch)
        key = "".join((context, *parts)).encode(errors="surrogatepass")
        loaded, read = cached(plain.workspace, "files", key, partial(_read, plain, batch, reader))
        for (_, path, _), each in zip(batch, loaded, strict=True):
            plain.remember(path, each)
        readings |= read
    return readings


def _batches(plain: PlainFiles, paths: Sequence[str]) -> Iterator[list[tuple[str, str, Read]]]:
    """The names say where a batch ends, so that a new or deleted file changes only its own."""
    batch = []
    for path in paths:
        name, read = plain.workspace.name(path), plain.read(path)
        if read.problem or read.dump or len(read.text) > _LARGEST_TEXT:
            plain.remember(path, plain.parse(path, read, editable=True))
        elif is_of_no_interest(path, read.text):
            plain.remember(path, Loaded())
        else:
            batch.append((name, path, read))
        if batch and crc32(name.encode(errors="surrogatepass")) % _USUAL_BATCH == 0:
            yield batch
            batch = []
    if batch:
        yield batch


def _read(
    plain: PlainFiles, batch: Sequence[tuple[str, str, Read]], reader: Reader
) -> tuple[list[Loaded], dict[Document, Any]]:
    loaded = [plain.parse(path, read, editable=True) for _, path, read in batch]
    return loaded, {document: reader.read(document) for each in loaded for document in each.documents}
