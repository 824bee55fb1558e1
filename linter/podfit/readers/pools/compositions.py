"""Crossplane Compositions and kro graphs. They may stamp out pools, but which ones depends on their claims."""

from collections.abc import Sequence

from podfit.readers.pools.found import Found
from podfit.sources.documents import Document
from podfit.sources.sniffing import mentions_pools

_POOL_KINDS = ("NodeGroup", "Nodegroup", "NodePool", "AgentPool", "MachineDeployment", "MachinePool")


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    for document in documents:
        text = str(document.data.get("spec"))
        if any(kind in text for kind in _POOL_KINDS) and mentions_pools(text):
            found.gap(
                f"the {document.kind} in {document.ref.origin.file} makes pools (list them under `pools:`)",
                "unread-format",
            )
    return found
