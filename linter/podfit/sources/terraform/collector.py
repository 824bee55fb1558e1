"""Walks one root module and the local modules below it, for pools, manifests and what may hide either."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from podfit.model.coverage import Skipped
from podfit.model.location import Ref
from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.sources import sniffing
from podfit.sources.documents import Document, Loaded
from podfit.sources.terraform import catalog
from podfit.sources.terraform.embedded import embedded_objects
from podfit.sources.terraform.evaluation.copies import Copy, address_of
from podfit.sources.terraform.evaluation.evaluator import EvaluationError, Evaluator
from podfit.sources.terraform.evaluation.root_module import Evaluation
from podfit.sources.terraform.evaluation.scopes import Instance, Scope
from podfit.sources.terraform.evaluation.variables import root_variables
from podfit.sources.terraform.hcl.syntax import Block, Object, string_of
from podfit.sources.terraform.modules import Module, source_of
from podfit.sources.terraform.origins import TracedOrigin
from podfit.sources.terraform.resources import Resource, as_documents

_APPLIES_IN_PART = ("server_side_apply", "field_manager")
_CREDENTIALS = re.compile(r"(?<=://)[^/@]*@|(?<=[?&])(?!ref=)[^&]*")


def collect(root: Module, evaluator: Evaluator, cluster: ClusterSettings) -> Loaded:
    collector = _Collector(Evaluation(root, evaluator))
    variables = root_variables(root, cluster.var_files)
    top = Scope(Instance(root, {}))
    try:
        collector.walk(Instance(root, {name: top.term(entry) for name, entry in variables.values.items()}))
        collector.evaluate_wanted()
    except (EvaluationError, RecursionError) as error:
        problem = str(error) if isinstance(error, EvaluationError) else "it is nested too deeply"
        collector.loaded.skipped.append(not_evaluated(root, f"it cannot be evaluated: {problem}"))
    loaded = collector.loaded
    loaded.documents += as_documents(collector.resources, root.name)
    loaded.skipped += variables.skipped
    return loaded


def not_evaluated(module: Module, reason: str) -> Skipped:
    hides_pools = any(each.mentions(catalog.POOL_WORDS) for each in module.family)
    return Skipped(module.name, reason, hides_pools, any(each.mentions(catalog.OBJECT_WORDS) for each in module.family))


class _Wanted(NamedTuple):
    """A resource or module call whose arguments are yet to be evaluated."""

    kind: str
    block: Block
    copy: Copy
    arguments: Object
    source: str


class _Collector:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, self.copies = evaluation, evaluation.references.copies
        self.loaded = Loaded()
        self.resources: list[Resource] = []
        self._wanted: list[_Wanted] = []

    def walk(self, instance: Instance) -> None:
        self.evaluation.evaluator.seconds_left()
        for block in instance.module.of_type("resource", 2):
            self._resource(block, instance)
        for block in instance.module.of_type("module", 1):
            self._call(block, instance)

    def _resource(self, block: Block, instance: Instance) -> None:
        kind = block.labels[0]
        if kind in catalog.RESOURCES:
            for copy in self._each(block, instance, pools=kind != "aws_launch_template"):
                self._read(kind, catalog.RESOURCES[kind], block, copy)
        elif kind in catalog.MANIFESTS and (entry := block.body.named.get(catalog.MANIFESTS[kind])):
            for copy in self.copies.of(block, instance):
                objects = embedded_objects(self.evaluation, entry, copy.scope)
                if objects and not block.body.named.keys().isdisjoint(_APPLIES_IN_PART):
                    objects.documents = [each for each in objects.documents if not _is_patch(each)]
                self.loaded.add(objects or Loaded())
                if objects is None or copy.doubt:
                    pools, address = _may_be_pool(block, objects), address_of(block, instance)
                    self._skip(block, address, copy.doubt or "its manifest does not resolve", pools, True)
        elif kind == "helm_release":
            self._release(block, instance)
        elif catalog.TYPED_OBJECTS.fullmatch(kind):
            self._unread(block, instance, "podfit reads manifests in Terraform, not typed resources", False, True)
        elif catalog.is_other_pool(kind) or (kind in catalog.SCALING_GROUPS and _makes_nodes(block)):
            self._unread(block, instance, "it may define nodes in a way that podfit does not read", True, False)

    def _release(self, block: Block, instance: Instance) -> None:
        installs = any(map(catalog.is_karpenter_chart, _texts(block, "chart")))
        if installs:
            self._installs_karpenter(block, instance)
        names = " ".join((*block.labels, *_texts(block, "name", "chart"))).lower()
        pools = not installs and catalog.POOL_WORDS.search(names.replace("-", "_")) is not None
        self._unread(block, instance, "a Helm release that podfit does not render", pools, True)

    def _installs_karpenter(self, block: Block, instance: Instance) -> None:
        for copy in self.copies.of(block, instance)[:1]:
            ref = Ref(TracedOrigin({(): block.place}))
            self.resources.append(Resource(catalog.KARPENTER, copy.address, instance.prefix, {}, ref))

    def _call(self, block: Block, instance: Instance) -> None:
        callee = instance.module.callee(block)
        if callee is not None:
            if any(module.matters for module in callee.family):
                self._descend(block, instance, callee)
            return
        source, arguments = _CREDENTIALS.sub("", source_of(block)), set(block.body.named)
        switch = block.body.named.get("enable_karpenter")
        switched_on = switch is not None and self.evaluation.value(Scope(instance).term(switch)) is not False
        if switched_on or catalog.submodule(source) == "karpenter":
            self._installs_karpenter(block, instance)
        if kind := catalog.module_kind(source, arguments):
            for copy in self._each(block, instance, pools=True):
                self._read(kind, catalog.MODULES[kind], block, copy, source)
            if not catalog.is_official(source):
                self._unread(block, instance, f"{source} is not at hand, and may add or change pools", True, False)
        elif catalog.may_define_pools(source, block.labels[0], arguments):
            self._unread(block, instance, f"{source} is not at hand, and may define pools", True, False)

    def _descend(self, block: Block, instance: Instance, callee: Module) -> None:
        for copy in self.copies.of(block, instance):
            called = self.copies.called(block, copy)
            if called is None:
                hidden = not_evaluated(callee, "")
                self._skip(block, copy.address, "it calls itself", hidden.hides_pools, hidden.hides_workloads)
                continue
            wanted, documents = len(self._wanted), len(self.loaded.documents)
            self.walk(called)
            objects = Loaded(self.loaded.documents[documents:])
            if copy.doubt and (self._wanted[wanted:] or objects.documents):
                pools = bool(self._wanted[wanted:]) or _may_be_pool(block, objects)
                self._skip(block, copy.address, copy.doubt, pools, bool(objects.documents))

    def evaluate_wanted(self) -> None:
        terms = [(each.arguments, each.copy.scope, each.block.place) for each in self._wanted]
        for each, (values, places, _) in zip(self._wanted, self.evaluation.traced_together(terms), strict=True):
            if not isinstance(values, dict):
                values = {name: Unknown(name) for name in each.arguments.named}
            ref, module = Ref(TracedOrigin(places)), each.copy.scope.instance.prefix
            self.resources.append(Resource(each.kind, each.copy.address, module, values, ref, each.source))

    def _read(self, kind: str, arguments: tuple[str, ...], block: Block, copy: Copy, source: str = "") -> None:
        stated = Object([entry for name, entry in block.body.named.items() if name in arguments])
        self._wanted.append(_Wanted(kind, block, copy, stated, source))

    def _each(self, block: Block, instance: Instance, pools: bool) -> Iterator[Copy]:
        for copy in self.copies.of(block, instance):
            if copy.doubt and pools:
                self._skip(block, copy.address, copy.doubt, True, False)
            yield copy

    def _unread(self, block: Block, instance: Instance, reason: str, pools: bool, workloads: bool) -> None:
        if self.copies.of(block, instance):
            self._skip(block, address_of(block, instance), reason, pools, workloads)

    def _skip(self, block: Block, address: str, reason: str, pools: bool, workloads: bool) -> None:
        namespace = "".join(_texts(block, "namespace")) if block.labels[0] == "helm_release" else ""
        skipped = Skipped(block.place.source.file, f"{address}: {reason}", pools, workloads, namespace or None)
        self.loaded.skipped.append(skipped)


def _texts(block: Block, *names: str) -> list[str]:
    """Those of the arguments that are plain strings."""
    entries = (block.body.named.get(name) for name in names)
    return [text for entry in entries if entry and (text := string_of(entry.value))]


def _is_patch(document: Document) -> bool:
    """A pod template with no containers: server-side apply lays it over a workload that is defined elsewhere."""
    part: object = document.data
    for key in ("spec", "template", "spec"):
        part = part.get(key) if isinstance(part, dict) else None
    return document.group in ("apps", "batch") and isinstance(part, dict) and "containers" not in part


def _makes_nodes(block: Block) -> bool:
    return catalog.NODE_WORDS.search(block.place.source.text) is not None


def _may_be_pool(block: Block, objects: Loaded | None) -> bool:
    if objects is not None:
        return any(sniffing.mentions_pools(f"{each.api_version} kind: {each.kind}") for each in objects.documents)
    text = " ".join((*block.labels, *(entry.place.text for entry in block.body.entries)))
    if sniffing.is_manifest(text):
        return sniffing.mentions_pools(text)
    if "crd" in block.labels[1].lower():
        return False
    nearby = block.place.source.text
    return bool(catalog.POOL_WORDS.search(text.lower())) or "karpenter" in nearby or sniffing.mentions_pools(nearby)
