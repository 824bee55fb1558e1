"""Walks one root module and the local modules below it, for pools, workloads and what may hide either."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.model.location import Ref, ref_at
from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.model.verdict import Unknown
from podfit.sources.documents import Loaded
from podfit.sources.pool_kinds import MODULE, for_terraform
from podfit.sources.terraform import catalog
from podfit.sources.terraform.choice import chosen_address, clusters_by_root
from podfit.sources.terraform.evaluation.copies import Copy, address_of
from podfit.sources.terraform.evaluation.evaluator import EvaluationError, Evaluator
from podfit.sources.terraform.evaluation.root_module import Evaluation
from podfit.sources.terraform.evaluation.scopes import Instance, Scope
from podfit.sources.terraform.evaluation.variables import Variables
from podfit.sources.terraform.hcl.syntax import Block, Literal, Object, attribute, string_of
from podfit.sources.terraform.modules import Module, source_of
from podfit.sources.terraform.objects.deployed import DeployedObjects, holds_pools
from podfit.sources.terraform.origins import TracedOrigin
from podfit.sources.terraform.resources import Resource, as_documents
from podfit.sources.terraform.units import TerragruntUnit


def collect(root: Module, name: str, variables: Variables, evaluator: Evaluator) -> Loaded:
    """`name` is that of the root module's folder, or of the Terragrunt unit that applies it."""
    top = Scope(Instance(root, {}))
    instance = Instance(root, {variable: top.term(entry) for variable, entry in variables.values.items()})
    collector = _Collector(Evaluation(root, evaluator), name)
    collector.loaded.skipped += variables.skipped
    return collector.run(lambda: collector.walk(instance))


def collect_call(unit: TerragruntUnit, evaluator: Evaluator) -> Loaded:
    """A unit whose module podfit cannot read is read as a call of that module, with its inputs as the arguments."""
    inputs = [entry for name, entry in unit.inputs.items() if name not in ("source", "count", "for_each")]
    body = Object([*inputs, attribute("source", Literal(unit.source), unit.place)])
    call = Block("module", (unit.file.folder.name,), body, unit.place)
    remedy = unit.file.repository.workspace.store.remedy(unit.address) if unit.address else None
    collector = _Collector(Evaluation(unit.file, evaluator), unit.file.name, remedy)
    if not unit.is_complete and catalog.module_kind(unit.source, set(unit.inputs)):
        collector.skip(call, unit.file.name, "some of its inputs do not resolve", pools=True)
    loaded = collector.run(lambda: collector.call(call, Instance(unit.file, {})))
    if unit.address and not (loaded.documents or loaded.skipped or catalog.is_helper(unit.source)):
        collector.skip(
            call, with_bare_urls(unit.source), "it is not downloaded, and may deploy workloads", workloads=True
        )
    return loaded


def not_evaluated(module: Module, cause: str | Exception) -> Doubt:
    remedy = cause.remedy if isinstance(cause, EvaluationError) else None
    if isinstance(cause, Exception):
        cause = f"it cannot be evaluated: {cause if isinstance(cause, EvaluationError) else 'it is nested too deeply'}"
    pools = any(each.mentions(catalog.POOL_WORDS) for each in module.family)
    objects = any(each.mentions(catalog.OBJECT_WORDS) for each in module.family)
    return unread_input(module.name, cause, pools, objects, remedy=remedy)


class _Wanted(NamedTuple):
    """A resource or module call whose arguments are yet to be evaluated."""

    kind: str
    block: Block
    copy: Copy
    source: str = ""

    @property
    def arguments(self) -> Object:
        return Object([entry for name, entry in self.block.body.named.items() if catalog.may_shape_nodes(name)])


class _Collector:
    def __init__(self, evaluation: Evaluation, name: str, remedy: Remedy | None = None) -> None:
        """`remedy` is for a module that podfit cannot read."""
        self.evaluation, self.copies = evaluation, evaluation.references.copies
        self.loaded, self._name, self._remedy = Loaded(), name, remedy
        self._objects = DeployedObjects(evaluation, name, self.loaded)
        self._resources: list[Resource] = []
        self._wanted: list[_Wanted] = []

    def run(self, walk: Callable[[], None]) -> Loaded:
        try:
            walk()
            self._evaluate_wanted()
            clusters = clusters_by_root(as_documents(self._resources, self._name)).get(self._name, [])
            chosen = chosen_address(clusters, self.evaluation.root.repository.cluster)
            self._objects.finish([each.data["cluster"] for each in clusters], chosen)
        except (EvaluationError, RecursionError) as error:
            self.loaded.skipped.append(not_evaluated(self.evaluation.root, error))
        self.loaded.documents += as_documents(self._resources, self._name)
        return self.loaded

    def walk(self, instance: Instance, doubt: str = "") -> None:
        """`doubt` says why the module's objects may not be deployed to this cluster."""
        self.evaluation.evaluator.seconds_left()
        for block in instance.module.of_type("resource", 2):
            self._resource(block, instance, doubt)
        for block in instance.module.of_type("module", 1):
            self.call(block, instance, doubt)

    def _resource(self, block: Block, instance: Instance, doubt: str) -> None:
        kind = block.labels[0]
        is_described = bool(for_terraform(instance.module.repository.cluster.pool_kinds, kind))
        if is_described or kind in catalog.RESOURCES:
            copies = self._each(block, instance, pools=is_described or kind in catalog.POOL_RESOURCES)
            self._wanted += (_Wanted(kind, block, copy) for copy in copies)
        elif catalog.deploys_objects(kind):
            self._objects.add_resource(block, instance, doubt)
            chart = block.body.named.get("chart")
            if chart and catalog.is_karpenter_chart(string_of(chart.value)):
                self._installs_karpenter(block, instance)
        elif catalog.is_other_pool(kind) or (kind in catalog.SCALING_GROUPS and _makes_nodes(block)):
            self._unread(block, instance, "it may define nodes in a way that podfit does not read")

    def _installs_karpenter(self, block: Block, instance: Instance) -> None:
        for copy in self.copies.of(block, instance)[:1]:
            ref = Ref(TracedOrigin({(): block.place}))
            self._resources.append(Resource(catalog.KARPENTER, copy.address, instance.prefix, {}, ref))

    def call(self, block: Block, instance: Instance, doubt: str = "") -> None:
        source, arguments = with_bare_urls(source_of(block)), set(block.body.named)
        if for_terraform(instance.module.repository.cluster.pool_kinds, MODULE, source):
            self._wanted += (_Wanted(MODULE, block, copy, source) for copy in self._each(block, instance, pools=True))
            return
        callee = instance.module.callee(block)
        if callee is not None:
            if any(module.matters for module in callee.family):
                self._descend(block, instance, callee, doubt)
            return
        switch = block.body.named.get("enable_karpenter")
        switched_on = switch is not None and self.evaluation.value(Scope(instance).term(switch)) is not False
        if switched_on or catalog.submodule(source) == "karpenter":
            self._installs_karpenter(block, instance)
        kind = catalog.module_kind(source, arguments)
        if kind == "eks" or "eks_addons" in arguments:
            self._objects.add_module_addons(block, instance, doubt)
        if kind:
            self._wanted += (_Wanted(kind, block, copy, source) for copy in self._each(block, instance, pools=True))
            if not catalog.is_official(source):
                self._unread(block, instance, f"{source} is not in this repository, and may add or change pools")
        elif catalog.may_define_pools(source, block.labels[0], arguments):
            self._unread(block, instance, f"{source} is not in this repository, and may define pools")
        elif catalog.may_deploy_objects(source, arguments) and self.copies.of(block, instance):
            reason = f"{source} is not in this repository, and may deploy workloads"
            self.skip(block, address_of(block, instance), reason, workloads=True)

    def _descend(self, block: Block, instance: Instance, callee: Module, doubt: str) -> None:
        for copy in self.copies.of(block, instance):
            called = self.copies.called(block, copy)
            if called is None:
                hidden = not_evaluated(callee, "")
                self.skip(block, copy.address, "it calls itself", hidden.hides_nodes, hidden.hides_objects)
                continue
            wanted, documents = len(self._wanted), len(self.loaded.documents)
            self._objects.providers.pass_on(block, instance, called)
            self.walk(called, doubt or self._objects.doubt_of(copy))
            objects = self.loaded.documents[documents:]
            if copy.doubt and (self._wanted[wanted:] or objects):
                pools = bool(self._wanted[wanted:]) or holds_pools(objects)
                self.skip(block, copy.address, copy.doubt, pools, bool(objects))

    def _evaluate_wanted(self) -> None:
        terms = [(each.arguments, each.copy.scope, each.block.place) for each in self._wanted]
        traced = self.evaluation.traced_together(terms, of_pools=True)
        for each, (values, places, _) in zip(self._wanted, traced, strict=True):
            if not isinstance(values, dict):
                values = {name: Unknown(name) for name in each.arguments.named}
            ref, module = Ref(TracedOrigin(places)), each.copy.scope.instance.prefix
            self._resources.append(Resource(each.kind, each.copy.address, module, values, ref, each.source))

    def _each(self, block: Block, instance: Instance, pools: bool) -> Iterator[Copy]:
        for copy in self.copies.of(block, instance):
            if copy.doubt and pools:
                self.skip(block, copy.address, copy.doubt, pools=True)
            yield copy

    def _unread(self, block: Block, instance: Instance, reason: str) -> None:
        if self.copies.of(block, instance):
            self.skip(block, address_of(block, instance), reason, pools=True)

    def skip(self, block: Block, address: str, reason: str, pools: bool = False, workloads: bool = False) -> None:
        file, ref = block.place.source.file, ref_at(block.place.span())
        self.loaded.skipped.append(
            unread_input(file, f"{address}: {reason}", pools, workloads, None, self._remedy, ref)
        )


def _makes_nodes(block: Block) -> bool:
    return catalog.NODE_WORDS.search(block.place.source.text) is not None
