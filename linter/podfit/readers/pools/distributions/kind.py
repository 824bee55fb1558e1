"""kind's Cluster. Each of its nodes is a pool of one."""

from collections import Counter
from collections.abc import Sequence

from podfit.model.labels.keys import HOSTNAME, NODE_NAME
from podfit.model.pools import Size
from podfit.model.verdict import Text
from podfit.readers.fields import Field
from podfit.readers.platforms.generic import CONTROL_PLANE, generic_pool
from podfit.readers.platforms.group import Group, part_meta
from podfit.readers.pools.checks import keep
from podfit.readers.pools.distributions.kubeadm import Registration, embedded, read_registration
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    for document in documents:
        root = Field.of(document)
        cluster = root["name"].text()
        found.claim("kind cluster", document.ref.origin.file, document, local=True)
        nodes = found.each(root["nodes"], "the nodes") if root["nodes"].value else [Field({}, *root["kind"].ref)]
        seen: Counter[str] = Counter()
        for node in nodes:
            role = str(node["role"].text("control-plane"))
            seen[role] += 1
            name = f"{cluster or 'kind'}-{role}{seen[role] if seen[role] > 1 else ''}"
            control_plane = role == "control-plane"
            stage = "InitConfiguration" if control_plane and seen[role] == 1 else "JoinConfiguration"
            registration = _registration([*root["kubeadmConfigPatches"], *node["kubeadmConfigPatches"]], stage)
            group = Group(
                part_meta(document, "KindNode", name, node),
                node.ref,
                # `labels` becomes the flag that a patch then replaces.
                labels=registration.labels or tuple(node["labels"].items()),
                taints=registration.taints,
                size=Size(1, 1, ref=node.ref),
                capacity_types=frozenset(),
                kubelet=registration.kubelet,
            )
            labels: dict[str, Text] = {CONTROL_PLANE: ""} if control_plane else {}
            # Without a name here, the cluster usually gets one on the command line.
            if cluster and isinstance(cluster, str):
                labels[HOSTNAME] = labels[NODE_NAME] = name
            taints = {CONTROL_PLANE: control_plane and len(nodes) > 1 and registration.default_taints}
            pool = generic_pool(group, tool="kind", labels=labels, taints=taints, unknown_keys=())
            keep(found, pool, "the kubelet", kubelet_keys=True)
    return found


def _registration(patches: Sequence[Field], stage: str) -> Registration:
    merged = Registration()
    for patch in map(embedded, patches):
        if patch["kind"].text() == stage or patch.unknown:
            more = read_registration(patch["nodeRegistration"])
            merged = Registration(
                more.labels or merged.labels,
                more.taints or merged.taints,
                more.kubelet,
                merged.default_taints and more.default_taints,
            )
    return merged
