"""GKE ComputeClasses: a pool whose machine types are tried in the order of its priorities."""

import re
from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.keys import INSTANCE_TYPE, ON_DEMAND, SPOT
from podfit.model.labels.values import ValueSet
from podfit.model.pools import Fact, Label, Pool, Size, SpillStep
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNSTATED, Field, equals, first, read_meta, scalar
from podfit.readers.platforms import gke
from podfit.readers.platforms.draft import Draft, label_of
from podfit.readers.platforms.group import Group
from podfit.readers.platforms.tables import GCP, MachineType, find, table
from podfit.readers.platforms.taints import KUBERNETES_EFFECTS, read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document

_DEFAULT_FAMILY = "e2"
_SELECTS_BUILT_IN = re.compile(r"compute-class[^}]{0,60}?'(autopilot(?:-spot|-arm)?)'")
_PRIORITY_FIELDS = known_fields(
    "capacityCheckWaitTimeSeconds flexStart gpu location machineFamily machineType "
    "maxRunDurationSeconds minCores minCpuPlatform minMemoryGb nodeLabels nodeSystemConfig nodepools placement "
    "podFamily priorityScore reservations spot storage taints tpu",
    maxPodsPerNode=Fact.PODS,
)


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    for document in documents:
        spec = Field.of(document)["spec"]
        creates = any(spec.at(key, "enabled").boolean() is not False for key in ("nodePoolAutoCreation", "autopilot"))
        pool = _read_class(document, creates)
        keep(found, pool, "GKE")
        # The default class serves every pod.
        found.joining += [pool.ref] * (pool.meta.name != "default")
        if creates:
            reason = f"the ComputeClass in {document.ref.origin.file} relies on node auto-provisioning"
            found.gap(reason, "known-pool", pool.name, ref=pool.ref)
    return found


def built_in_classes(documents: Sequence[Document], pools: Sequence[Pool]) -> list[Pool]:
    """Those of GKE's own classes that some document names. Even a Standard cluster makes nodes for them."""
    named: dict[str, Document] = {}
    for document in documents:
        for name in _SELECTS_BUILT_IN.findall(str(document.data)):
            named.setdefault(name, document)
    built_in = []
    for name in sorted(named.keys() - {pool.meta.name for pool in pools}):
        priority = {"podFamily": "general-purpose", "spot": name.endswith("-spot")}
        data = {"kind": "ComputeClass", "metadata": {"name": name}, "spec": {"priorities": [priority]}}
        built_in.append(_read_class(Document(data, named[name].ref, named[name].unit), creates=True))
    return built_in


def _read_class(document: Document, creates: bool) -> Pool:
    meta, spec = read_meta(document, namespaced=False), Field.of(document)["spec"]
    config = spec["nodePoolConfig"]
    rules = sorted(spec["priorities"], key=lambda rule: -(rule["priorityScore"].integer() or 0))
    if not rules or equals(spec["whenUnsatisfiable"], "scaleupanyway"):
        rules.append(Field({}, *spec["whenUnsatisfiable"].ref))
    choices: dict[MachineType | None, int] = {}
    steps = []
    for rule in rules:
        mask = sum(1 << choices.setdefault(kind, len(choices)) for kind in _kinds(rule))
        steps.append(
            SpillStep(mask, SPOT if rule["spot"].boolean() else ON_DEMAND, rule["nodepools"].strings(), rule.ref)
        )
    own_taints = [read_taints(rule["taints"], KUBERNETES_EFFECTS) for rule in rules]
    zones = [first(rule["location"], spec.at("priorityDefaults", "location"))["zones"] for rule in rules]
    bought = not any(rule["nodepools"] or rule["spot"].unknown for rule in rules)
    group = Group(
        meta,
        meta.name_ref,
        labels=tuple(config["nodeLabels"].items()),
        taints=read_taints(config["taints"], KUBERNETES_EFFECTS)
        + tuple(taint for taint in own_taints[0] if all(taint in others for others in own_taints)),
        size=Size(known=creates, ref=spec["nodePoolAutoCreation"].ref),
        zones=Field([zone for each in zones for zone in each.texts()], *zones[0].ref) if all(zones) else UNSTATED,
        capacity_types=frozenset(step.capacity_type for step in steps if bought),
        gpus_shared=any(rule.at("gpu", "gpuSharing") for rule in rules),
        unread=unread_fields(spec["priorities"], _PRIORITY_FIELDS),
    )
    draft = Draft(group, "gke", "GKE", GCP)
    draft.kinds = list(choices) or [None]
    draft.type_names = tuple(kind.name if kind else Unknown() for kind in draft.kinds)
    _add_rule_labels(draft, rules)
    # The cluster's default class serves every pod, so GKE neither labels nor taints for it.
    if meta.name != "default":
        name = Field.of(document).at("metadata", "name").text()
        draft.add(gke.COMPUTE_CLASS, name)
        draft.taint_if(True, gke.COMPUTE_CLASS, name)
    draft.add(f"{gke.PREFIX}gke-nodepool")
    spot = ValueSet(
        frozenset(["true"] * (not bought or SPOT in group.capacity_types)), absent=group.capacity_types != {SPOT}
    )
    draft.labels.setdefault(f"{gke.PREFIX}gke-spot", Label(spot, bought, group.ref, "GKE"))
    draft.unknown_keys += (*gke.UNMODELLED, f"{gke.PREFIX}gke-provisioning")
    pool = draft.finish(gke.gke_rules, gke.TYPE_LABELS)
    labels = {key: label for key, label in pool.labels.items() if key != INSTANCE_TYPE or not pool.machines.keys}
    return replace(pool, labels=labels, machines_ref=spec["priorities"].ref, spill_steps=tuple(steps))


def _kinds(rule: Field) -> list[MachineType | None]:
    """None stands for types that the table cannot name."""
    if rule["nodepools"]:
        return [None]
    name, family, gpu = rule["machineType"].text(), rule["machineFamily"].text(), rule.at("gpu", "type").text()
    if any(isinstance(text, Unknown) for text in (name, family, gpu)) or rule["tpu"] or rule["podFamily"]:
        return [None]
    count = rule.at("gpu", "count").integer()
    if name:
        kinds = list(filter(None, [find(str(name), GCP)]))
    else:
        built_in = [kind for kind in table(GCP).values() if gpu and kind.gpu_name == gpu]
        prefix = f"{family or ('' if built_in else 'n1' if gpu else _DEFAULT_FAMILY)}-".lstrip("-")
        cores, memory = rule["minCores"].integer() or 0, (rule["minMemoryGb"].integer() or 0) * 1024
        kinds = [
            kind
            for kind in built_in or table(GCP).values()
            if kind.name.startswith(prefix) and kind.vcpu >= cores and kind.memory_mib >= memory
            if not built_in or count in (None, kind.gpu_count)
        ]
    named = [gke.with_gpus(kind, str(gpu), count) if gpu and not kind.gpu_count else kind for kind in kinds]
    # Where a priority names no machine, the pod may ask for any.
    return [*named, *[None] * (not named or not (name or family or gpu))]


def _add_rule_labels(draft: Draft, rules: Sequence[Field]) -> None:
    stated: dict[Text, list[Field]] = {}
    for rule in rules:
        for key, value in rule["nodeLabels"].items():
            stated.setdefault(key, []).append(value)
    for key, values in stated.items():
        if isinstance(key, str):
            label = label_of(map(scalar, values), values[0].ref)
            draft.labels.setdefault(key, replace(label, values=replace(label.values, absent=len(values) < len(rules))))
        else:
            draft.unknown_keys.append("")
