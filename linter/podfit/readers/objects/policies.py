"""Reads disruption budgets, priority and runtime classes, and the cluster autoscaler's priorities."""

from podfit.model.labels.values import as_integer
from podfit.model.meta import Meta
from podfit.model.objects import PodDisruptionBudget, PostgresCluster, PriorityClass, PriorityExpander, RuntimeClass
from podfit.readers.fields import Field
from podfit.readers.selectors import read_inline, read_selector, read_tolerations
from podfit.readers.workloads.controllers import read_amount
from podfit.sources.yaml.composer import ParseError, compose


def read_budget(meta: Meta, root: Field) -> PodDisruptionBudget:
    spec = root["spec"]
    stated = spec["minAvailable"], spec["maxUnavailable"]
    least, most = amounts = [read_amount(field) for field in stated]
    resolved = all(amount or not field for amount, field in zip(amounts, stated, strict=True))
    selector = read_selector(spec["selector"])
    # Before policy/v1, an empty selector picked no pod.
    if selector and not selector.requirements and root["apiVersion"].value == "policy/v1beta1":
        selector = None
    return PodDisruptionBudget(meta, selector, least, most, resolved)


def read_priority_class(meta: Meta, root: Field) -> PriorityClass:
    preempts = root["preemptionPolicy"].value != "Never"
    return PriorityClass(meta, root["value"].integer(0), root["globalDefault"].value is True, preempts)


def read_runtime_class(meta: Meta, root: Field) -> RuntimeClass:
    scheduling = root["scheduling"]
    selector, tolerations = read_inline(scheduling["nodeSelector"]), read_tolerations(scheduling["tolerations"])
    return RuntimeClass(meta, selector, tolerations, root["overhead"]["podFixed"].resources())


def read_postgres(meta: Meta, root: Field) -> PostgresCluster:
    return PostgresCluster(meta, root["spec"]["instances"].integer(1), root["spec"]["enablePDB"].boolean(True) is True)


def read_priority_expander(meta: Meta, root: Field) -> PriorityExpander | None:
    if meta.name != "cluster-autoscaler-priority-expander":
        return None
    try:
        priorities = Field(compose(str(root["data"]["priorities"].text()), stand_ins=False), *root.ref)
    except ParseError:
        return PriorityExpander(meta, ())
    stated = ((as_integer(str(rank)), names.strings()) for rank, names in priorities.items())
    ranked = [(rank, names) for rank, names in stated if rank is not None]
    return PriorityExpander(meta, tuple(sorted(ranked, reverse=True)))
