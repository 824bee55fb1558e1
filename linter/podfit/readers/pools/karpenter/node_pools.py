"""Karpenter NodePools (v1, v1beta1) and Provisioners (v1alpha5), EKS Auto Mode and AKS included."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from podfit.model.labels import keys
from podfit.model.labels.selectors import Requirement
from podfit.model.labels.values import PRESENT, ValueSet
from podfit.model.location import Ref
from podfit.model.machines import UNKNOWN_MACHINES, Machines
from podfit.model.meta import Meta
from podfit.model.pools import DisruptionBudget, Karpenter, Label, NodeClassRef, Pool, Size
from podfit.model.quantity import UNIT
from podfit.model.verdict import Text
from podfit.readers.fields import UNSTATED, Field, first, read_meta, scalar
from podfit.readers.platforms import providers
from podfit.readers.platforms.draft import CLOUD_ARCHITECTURES, SOME_VALUE, label_of, run_time_keys
from podfit.readers.platforms.group import read_size
from podfit.readers.platforms.providers import Provider
from podfit.readers.platforms.taints import read_taints
from podfit.readers.pools.found import Found, Siblings
from podfit.readers.pools.karpenter.node_classes import PROVIDER_OF_KIND, NodeClass, read_node_class
from podfit.sources.documents import Document

_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte")
_PROVIDER_OF_DOMAIN = {
    "karpenter.k8s.aws": providers.EC2,
    "eks.amazonaws.com": providers.AUTO_MODE,
    "karpenter.azure.com": providers.AKS,
}
_CATEGORY, _FAMILY, _GENERATION = (
    f"karpenter.k8s.aws/instance-{name}" for name in ("category", "family", "generation")
)


def read(documents: Sequence[Document]) -> Found:
    classes = [document for document in documents if document.kind in PROVIDER_OF_KIND]
    siblings = Siblings(classes)
    pools = [_read_pool(document, siblings, classes) for document in documents if document.kind not in PROVIDER_OF_KIND]
    return Found(pools, karpenter_installs=[document.ref.origin.file for document in classes])


def _read_pool(document: Document, siblings: Siblings, classes: Sequence[Document]) -> Pool:
    root, meta = Field.of(document), read_meta(document, namespaced=False)
    spec, old = root["spec"], document.kind == "Provisioner"
    template = spec if old else spec.at("template", "spec")
    labels = spec["labels"] if old else spec.at("template", "metadata", "labels")
    requirements = [Requirement(key, "In", (scalar(value),), value.ref) for key, value in labels.items()]
    requirements += (
        Requirement(item["key"].text(), item["operator"].text(), tuple(map(scalar, item["values"])), item.ref)
        for item in template["requirements"]
        if item
    )
    node_class = _node_class(document, template, requirements, siblings)
    if old and node_class.provider is providers.EC2:
        requirements += _provisioner_defaults({requirement.key for requirement in requirements}, meta.name_ref)
    name_key = "karpenter.sh/provisioner-name" if old else "karpenter.sh/nodepool"
    pool = karpenter_pool(meta, meta.name_ref, root.at("metadata", "name").text(), requirements, node_class, name_key)
    limits = spec.at("limits", "resources") if old else spec["limits"]
    settings = replace(
        pool.karpenter or Karpenter(),
        weight=spec["weight"].integer() or 0,
        limits={name: amount for name, amount in limits.resources().items() if name != "nodes"},
        limits_ref=limits.ref,
        min_values={
            str(item["key"].text()): count
            for item in template["requirements"]
            if (count := item["minValues"].integer()) is not None
        },
        startup_taints=read_taints(template["startupTaints"]),
        budgets=tuple(
            DisruptionBudget(str(scalar(item["nodes"])), item["reasons"].strings(), bool(item["schedule"]), item.ref)
            for item in spec.at("disruption", "budgets")
        ),
        has_termination_grace_period=bool(template["terminationGracePeriod"]),
        node_class=_class_reference(template["nodeClassRef"], classes),
    )
    return replace(
        pool,
        taints=read_taints(template["taints"]),
        machines_ref=template["requirements"].ref,
        size=_size(spec["replicas"], limits),
        karpenter=settings,
    )


def karpenter_pool(
    meta: Meta,
    ref: Ref,
    name: Text,
    requirements: Sequence[Requirement],
    node_class: NodeClass,
    name_key: str = "karpenter.sh/nodepool",
) -> Pool:
    """An untainted pool without limits."""
    provider = node_class.provider
    labels = _intersect(requirements)
    added = {name_key: name, "karpenter.sh/registered": "true", "karpenter.sh/initialized": "true"}
    if provider.class_key:
        added[provider.class_key] = node_class.name
    for key, value in (*added.items(), *provider.labels):
        labels.setdefault(key, label_of(filter(None, [value]), ref, provider.name))

    def narrow(key: str, possible: ValueSet, default: Label) -> None:
        stated = labels.get(key)
        if stated is None:
            labels[key] = replace(default, ref=ref, added_by=provider.name)
        elif stated.values.complement:
            labels[key] = replace(stated, values=stated.values & possible, known=stated.known and default.known)

    buyable = ValueSet.of(keys.SPOT, keys.ON_DEMAND, *[keys.RESERVED] * node_class.reservations)
    narrow(keys.KARPENTER_CAPACITY_TYPE, buyable, Label(buyable))
    os = label_of([node_class.os or "linux"])
    narrow(keys.OS, os.values, os)
    if node_class.os and labels[keys.OS].known:
        # Every node runs the class's image, so a pool that demands another keys.OS has no machine type at all.
        runs = labels[keys.OS].values.overlaps(os.values)
        labels[keys.OS] = replace(labels[keys.OS], values=os.values) if runs else replace(os, ref=node_class.image_ref)
    else:
        runs = True
    # The zones are those of the class's subnets, which no file lists.
    for key in (keys.ZONE, keys.REGION):
        narrow(key, PRESENT, SOME_VALUE)
    labels[keys.HOSTNAME] = labels[keys.NODE_NAME] = SOME_VALUE

    unknown_keys = provider.unmodelled
    keys_resolve = all(isinstance(requirement.key, str) for requirement in requirements)
    catalog = provider.catalog
    if catalog and keys_resolve and all(labels[key].known for key in catalog.keys & labels.keys()):
        demands = {key: label.values for key, label in labels.items()}
        if node_class.os == "windows":
            demands[keys.ARCH] = demands.get(keys.ARCH, PRESENT) & ValueSet.of("amd64")
        machines = catalog.matching(demands, node_class.sizing)
    else:
        machines = UNKNOWN_MACHINES
        unknown_keys += catalog.labels.keys if catalog else ()
        narrow(keys.ARCH, CLOUD_ARCHITECTURES, Label(CLOUD_ARCHITECTURES, known=False))
        narrow(keys.INSTANCE_TYPE, PRESENT, SOME_VALUE)
    if "windows" in labels[keys.OS].values:
        unknown_keys += ("node.kubernetes.io/windows-build",)
    capacity = labels[keys.KARPENTER_CAPACITY_TYPE]
    return Pool(
        meta,
        meta.name,
        ref,
        labels,
        (*unknown_keys, *run_time_keys(machines)) if keys_resolve and not node_class.labels_hidden else ("",),
        machines=machines if runs else Machines(()),
        machines_ref=ref,
        size=Size(ref=ref),
        capacity_types=capacity.values.values & {keys.SPOT, keys.ON_DEMAND, keys.RESERVED}
        if capacity.known
        else frozenset(),
        platform=provider.platform,
        karpenter=Karpenter(
            well_known_keys=provider.well_known_keys if keys_resolve else ("",),
            well_known_resources=provider.resources,
            memory_overhead=providers.MEMORY_OVERHEAD if catalog else 0,
        ),
        unread=node_class.unread,
    )


def _intersect(requirements: Iterable[Requirement]) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for requirement in requirements:
        if isinstance(requirement.key, str):
            key = keys.BETA_KEYS.get(requirement.key, requirement.key)
            # What Karpenter would reject is reported as that, and is no ground for saying that pods do not fit.
            usable = requirement.operator in _OPERATORS and bool(requirement.allowed)
            label = Label(requirement.allowed if usable else PRESENT, usable and requirement.resolved, requirement.ref)
            earlier = labels.get(key)
            if earlier:
                label = Label(earlier.values & label.values, earlier.known and label.known, earlier.ref)
            labels[key] = label
    return labels


def _node_class(pool: Document, template: Field, requirements: list[Requirement], siblings: Siblings) -> NodeClass:
    reference = first(template["nodeClassRef"], template["providerRef"])
    kubelet = first(template["kubelet"], template["kubeletConfiguration"])
    name, kind = reference["name"].text(), str(reference["kind"].text())
    group = str(reference["group"].text() or reference["apiVersion"].text()).partition("/")[0]
    if pool.kind == "Provisioner" and template["provider"]:
        return read_node_class(providers.EC2, "", template["provider"], kubelet)
    provider = _PROVIDER_OF_DOMAIN.get(group) if "." in group else PROVIDER_OF_KIND.get(kind)
    for candidate, its_provider in PROVIDER_OF_KIND.items():
        document = siblings.find(candidate, name, pool)
        if document and (provider is its_provider or not (kind or group)):
            return read_node_class(its_provider, name, Field.of(document)["spec"], kubelet)
    if provider is None:
        provider = providers.other_provider(group) if "." in group else _guess_provider(pool, requirements)
    return read_node_class(provider, name, UNSTATED, kubelet)


def _class_reference(reference: Field, classes: Sequence[Document]) -> NodeClassRef | None:
    kind, name = reference["kind"].text(), reference["name"].text()
    if not (isinstance(kind, str) and isinstance(name, str) and kind in PROVIDER_OF_KIND and name):
        return None
    names = {Field.of(document).at("metadata", "name").text() for document in classes if document.kind == kind}
    others = sorted(other for other in names if isinstance(other, str))
    # A class whose name does not resolve may be this one.
    return NodeClassRef(kind, name, reference["name"].ref, name in names or len(others) < len(names), tuple(others))


def _guess_provider(pool: Document, requirements: Iterable[Requirement]) -> Provider:
    """Before v1, a pool need not say what kind its class is."""
    for requirement in requirements:
        domain, _, name = str(requirement.key).partition("/")
        if domain in _PROVIDER_OF_DOMAIN and name.startswith(("instance-", "sku-")):
            return _PROVIDER_OF_DOMAIN[domain]
    return providers.EC2 if pool.kind == "Provisioner" else providers.other_provider("")


def _provisioner_defaults(stated: set[Text], ref: Ref) -> list[Requirement]:
    stated = {keys.BETA_KEYS.get(str(key), key) for key in stated}
    defaults = [
        (keys.OS, "In", "linux"),
        (keys.ARCH, "In", "amd64"),
        (keys.KARPENTER_CAPACITY_TYPE, "In", keys.ON_DEMAND),
    ]
    if stated.isdisjoint((keys.INSTANCE_TYPE, _CATEGORY, _FAMILY, _GENERATION)):
        defaults += (_CATEGORY, "In", "c m r"), (_GENERATION, "Gt", "2")
    return [Requirement(key, test, tuple(values.split()), ref) for key, test, values in defaults if key not in stated]


def _size(replicas: Field, limits: Field) -> Size:
    if replicas:
        return read_size(UNSTATED, UNSTATED, replicas)
    nodes = limits["nodes"].quantity()
    resolves = all(item.quantity() is not None for _, item in limits.items())
    return Size(0, None if nodes is None else max(nodes, 0) // UNIT, resolves, ref=first(limits["nodes"], limits).ref)
