"""The pools that `podfit export --pools` wrote in another repository."""

from collections.abc import Sequence

from podfit.readers.exports.reading import read_export
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    for document in documents:
        export = read_export(document)
        found.add(Found(list(export.pools), list(export.gaps), platforms=[export.platform] if export.platform else []))
        found.claim("exported cluster", export.cluster, document)
    return found
