"""Talos machine configurations, and talhelper's talconfig.yaml."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.keys import HOSTNAME, NODE_NAME, REGION, ZONE
from podfit.model.pools import Pool, Size
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNRESOLVED, Field, equals, first
from podfit.readers.platforms.generic import CONTROL_PLANE, generic_pool
from podfit.readers.platforms.group import UNKNOWN_SIZE, Group, part_meta
from podfit.readers.platforms.kubelet import read_kubelet
from podfit.readers.platforms.taints import read_taints
from podfit.readers.pools.checks import keep
from podfit.readers.pools.distributions.kubeadm import embedded, read_flags
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document

_TYPES = ("controlplane", "init", "worker")
_SWITCHES = ("allowSchedulingOnControlPlanes", "allowSchedulingOnMasters")
_UNMODELLED = (REGION, ZONE, "extensions.talos.dev/", "node.kubernetes.io/exclude-from-external-load-balancers")


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    by_file: dict[str, list[Field]] = {}
    for document in documents:
        if document.kind != "Talhelper":
            by_file.setdefault(document.ref.origin.file, []).append(Field.of(document))
    plans = [document for document in documents if _is_talhelper(document)]
    for plan in plans:
        _read_talhelper(plan, by_file, found)
    if not plans:
        _read_machine_configs(documents, by_file, found)
    return found


def _is_talhelper(document: Document) -> bool:
    """A chart's values can have `clusterName` and `nodes` too."""
    return document.kind == "Talhelper" and any(
        type(node.value) is dict and node["hostname"] for node in Field.of(document)["nodes"]
    )


def _read_machine_configs(documents: Sequence[Document], by_file: dict[str, list[Field]], found: Found) -> None:
    """A file with a machine type describes nodes. The others are patches, and no file says which nodes they go to."""
    whole = [document for document in documents if Field.of(document).at("machine", "type").text() in _TYPES]
    files = {document.ref.origin.file for document in whole}
    patches = [part for file, parts in by_file.items() if file not in files for part in parts]
    patched_keys = tuple(key if isinstance(key, str) else "" for part in patches for key, _ in _labels(part))
    if relevant := [part.origin.file for part in patches if _labels(part) or _taints(part)]:
        found.gap(f"{min(relevant)} patches Talos nodes, but no file says which (add a Node list)")
    for document in whole:
        root, file = Field.of(document), document.ref.origin.file
        role, hostname = root.at("machine", "type"), root.at("machine", "network", "hostname").text()
        name = hostname or posixpath.basename(file).partition(".")[0]
        size = Size(1, 1, ref=role.ref) if hostname and isinstance(hostname, str) else UNKNOWN_SIZE
        group = Group(part_meta(document, "TalosMachine", name, root), role.ref, size=size)
        # With no `cluster` section the file is itself a patch, and the switch may be in another.
        schedulable = _schedulable([*by_file[file], *patches], False if root["cluster"] else None)
        control_plane = equals(role, "controlplane", "init")
        keep(found, _pool(group, hostname, control_plane, schedulable, by_file[file], patched_keys), "Talos")


def _read_talhelper(document: Document, by_file: dict[str, list[Field]], found: Found) -> None:
    root, file = Field.of(document), document.ref.origin.file
    found.claim("Talos cluster", root["clusterName"].text(), document)
    for node in found.each(root["nodes"], "the nodes"):
        control_plane, hostname = node["controlPlane"].boolean(), node["hostname"]
        role = root["controlPlane" if control_plane else "worker"]
        # A node's own labels and taints replace those of its role.
        labels, taints = (first(node[key], role[key]) for key in ("nodeLabels", "nodeTaints"))
        parts: list[Field] = []
        shared = [] if node["overridePatches"].boolean() else list(role["patches"])
        all_read = True
        for patch in (*shared, *node["patches"], *root["patches"]):
            text = str(patch.value)
            path = posixpath.normpath(posixpath.join(posixpath.dirname(file), text[1:]))
            read_parts = by_file.get(path, [UNRESOLVED]) if text.startswith("@") else [embedded(patch)]
            all_read = all_read and all(type(part.value) is dict for part in read_parts)
            parts += (part for part in read_parts if type(part.value) is dict)
        if not all_read:
            found.gap(f"some patches that {file} applies could not be read (add a Node list)")
        switch = Field({"cluster": root.value}, *root.ref)
        schedulable = _schedulable([switch, *parts], False if all_read else None)
        group = Group(
            part_meta(document, "TalosNode", hostname.text(), node),
            hostname.ref,
            labels=tuple(labels.items()),
            taints=read_taints(taints),
            version=root["kubernetesVersion"],
            # One entry may list several addresses, each of which is a node.
            size=UNKNOWN_SIZE if "," in str(node["ipAddress"].text()) else Size(1, 1, ref=hostname.ref),
        )
        known_name = hostname.text() if group.size.known and not node["ignoreHostname"].boolean() else ""
        keep(found, _pool(group, known_name, control_plane, schedulable, parts, ()), "Talos")


def _pool(
    group: Group,
    hostname: Text,
    control_plane: bool | None,
    schedulable: bool | None,
    parts: Sequence[Field],
    unknown_keys: tuple[str, ...],
) -> Pool:
    flags = [read_flags(part.at("machine", "kubelet", "extraArgs")) for part in parts]
    configs = [first(part.at("machine", "kubelet", "extraConfig"), part["config"]) for part in parts]
    settings = {key: value for config in configs if type(config.value) is dict for key, value in config.value.items()}
    labels = [*group.labels, *(entry for flag in flags for entry in flag.labels)]
    labels += (entry for part in parts for entry in _labels(part))
    taints = [*group.taints, *(taint for part in parts for taint in read_taints(_taints(part)))]
    taints += (taint for config in configs for taint in read_taints(config["registerWithTaints"]))
    group = replace(
        group,
        labels=tuple(labels),
        taints=tuple(dict.fromkeys([*taints, *(taint for flag in flags for taint in flag.taints)])),
        capacity_types=frozenset(),
        kubelet=read_kubelet(Field(settings, *group.ref)),
    )
    added: dict[str, Text] = {CONTROL_PLANE: ""} if control_plane else {}
    if hostname and not isinstance(hostname, Unknown):
        added[HOSTNAME] = added[NODE_NAME] = _node_name(hostname.lower(), parts)
    tainted = False if control_plane is False or schedulable else None if schedulable is None else control_plane
    unknown_keys += (*_UNMODELLED, *[CONTROL_PLANE] * (control_plane is None))
    return generic_pool(group, tool="Talos", labels=added, taints={CONTROL_PLANE: tainted}, unknown_keys=unknown_keys)


def _node_name(hostname: str, parts: Sequence[Field]) -> Text:
    if all(part.at("machine", "kubelet", "registerWithFQDN").boolean() is False for part in parts):
        return hostname.partition(".")[0]
    # DHCP may supply the domain.
    return hostname if "." in hostname else Unknown()


def _labels(part: Field) -> tuple[tuple[Text, Field], ...]:
    stated = part["labels"] if part["kind"].text() == "KubeNodeConfig" else part.at("machine", "nodeLabels")
    # `$patch: delete` in place of a value takes the label off.
    return tuple((key, value) for key, value in stated.items() if type(value.value) is not dict)


def _taints(part: Field) -> Field:
    return part["taints"] if part["kind"].text() == "KubeNodeConfig" else part.at("machine", "nodeTaints")


def _schedulable(parts: Sequence[Field], default: bool | None) -> bool | None:
    """Whether control planes take workloads. A KubeNodeConfig may take over their taints."""
    stated = [switch.boolean() for part in parts for name in _SWITCHES if (switch := part.at("cluster", name))]
    if stated:
        return stated[-1]
    return None if any(part["kind"].text() == "KubeNodeConfig" for part in parts) else default
