"""Whether a changed line was judged, and if not, why."""

from typing import NamedTuple

from podfit.api import (
    YES,
    Aspect,
    ChangedLine,
    Graph,
    Label,
    PodDisruptionBudget,
    Pool,
    Reached,
    Role,
    Unknown,
    Workload,
    kind_of,
    nearest_type,
)


class Cause(NamedTuple):
    key: str
    reason: str
    """A clause."""
    advice: str


_DESCRIBE_POOLS = "Add the pools' definitions to the cluster's paths, or list them under `pools:` in .podfit.yaml."
_NAME_THE_CHART = "Run `podfit fetch`, or name the chart and its values under `helmValues` in .podfit.yaml."
_GIVE_VALUES = "Give the missing value under `variables` or `varFiles` in .podfit.yaml."
_RENDER = "Give the cluster a `render` command in .podfit.yaml, or add the file to `exclude` if nothing deploys it."
_ADD_WORKLOADS = (
    "Add the workloads' folder to the cluster's paths, or take them from the cluster: "
    "kubectl get deployments,statefulsets,daemonsets -A -o yaml | podfit check - . --base REF"
)


def why_unjudged(line: ChangedLine) -> Cause | None:
    """It is enough that one of the objects that it reaches was judged."""
    causes = [_of_object(line, each) for each in line.reaches]
    if not causes:
        return _of_file(line)
    return causes[0] if all(causes) else None


def _of_object(line: ChangedLine, reached: Reached) -> Cause | None:
    aspect, (change, old, new) = line.aspect, reached
    if isinstance(new or old, Pool):
        if not change.now.workloads:
            return Cause("no-workloads", "its cluster has no workload to compare it with", _ADD_WORKLOADS)
        return _unknown_fact(aspect, old, new) if new else None
    if isinstance(new, PodDisruptionBudget):
        members = change.now.budgets[new]
        if new.resolved and any(each.floor is not None for each in members):
            return None
        return Cause("no-pods", f"podfit cannot count the pods of {new.meta}", _add_pods(change.now))
    if new is None and isinstance(old, Workload) and old.fragment:
        return _only_values(line, old)
    workload = change.workload(new.meta) if isinstance(new, Workload) else None
    if workload is None or workload.is_switched_off or aspect is Aspect.BUDGET:
        return None
    if aspect is Aspect.STRATEGY and workload.update is None:
        # No pod surges, unless an unseen chart's default takes the setting's place.
        return _only_values(line, workload) if workload.fragment and line.is_removed else None
    return _unplaced(line, change.now, workload)


def _only_values(line: ChangedLine, workload: Workload) -> Cause:
    advice = next((each.remedy.advice for each in line.skipped if each.remedy), _NAME_THE_CHART)
    return Cause("only-values", f"{workload} is known only by its values, and its chart may add to them", advice)


def _add_pods(graph: Graph) -> str:
    remedies = (each.remedy.advice for each in graph.cluster.skipped if each.remedy and each.hides_objects)
    return next(remedies, _ADD_WORKLOADS)


def _unplaced(line: ChangedLine, graph: Graph, workload: Workload) -> Cause | None:
    if not graph.pools_seen_by(workload):
        return Cause("no-pools", "its cluster has no node pool to compare it with", _DESCRIBE_POOLS)
    if graph.verdict(workload) is YES:
        return None
    if workload in graph.stranded:
        return Cause("no-known-pool", f"no pool that podfit knows took {workload} before either", _DESCRIBE_POOLS)
    # A selector is judged even where the sizes are unknown.
    of_size = {each.reason for each in workload.pod.gaps if each.aspect == "resources"}
    open_questions = [
        [
            each
            for each in graph.blockers(workload, node_set)
            if line.aspect is Aspect.REQUEST or not (each.kind == "room" or each.message in of_size)
        ]
        for node_set in ([fit.node_set for fit in graph.fits(workload)] or graph.node_sets[:1])
    ]
    if not all(open_questions):
        return None
    blocker = open_questions[0][0]
    if blocker.kind == "gap" and workload.fragment:
        return _only_values(line, workload)
    advice = "Add a Node list, or `amends:` under `pools:` in .podfit.yaml."
    if blocker.kind == "gap":
        advice = _GIVE_VALUES if "resolve" in blocker.message else "Until that changes, review the line by hand."
    return Cause("undecided", f"it is not known where {workload} lands: {blocker.message}", advice)


def _unknown_fact(aspect: Aspect, old: Pool | None, pool: Pool) -> Cause | None:
    if aspect is Aspect.MACHINE and not pool.karpenter:
        known = {each.name for each in old.machines.types} if old else set()
        for name in (each.name for each in pool.machines.types if not each.described and each.name not in known):
            guess = name and pool.platform in ("eks", "gke", "aks") and nearest_type(name)
            reason = f"podfit does not know the machine type {name}" if name else "the machine type does not resolve"
            advice = "If it is real, state its `allocatable` with `amends:` under `pools:`." if name else _GIVE_VALUES
            return Cause("machine-type", reason + (f"; did you mean {guess}?" if guess else ""), advice)
    if aspect is Aspect.MACHINE and pool.karpenter and not any(each.described for each in pool.machines.types):
        advice = "Check by hand that some machine meets every requirement."
        return Cause("machine-type", f"podfit knows no machine type that {pool} can make", advice)
    unresolved = {
        Aspect.SIZE: not pool.size.known,
        Aspect.TAINT: any(isinstance(part, Unknown) for each in pool.taints for part in (each.key, each.value)),
        Aspect.LABEL: "" in pool.unknown_keys or any(not e.known and not e.added_by for e in _stated_labels(pool)),
    }
    if unresolved.get(aspect):
        return Cause("unresolved", f"a {aspect.value} of {pool} does not resolve", _GIVE_VALUES)
    return None


def _stated_labels(pool: Pool) -> list[Label]:
    return [label for label in pool.labels.values() if label.ref.origin.file]


def _of_file(line: ChangedLine) -> Cause | None:
    """The line alters nothing that podfit built."""
    statement = line.statement
    version, name = statement.kind
    kind = kind_of(version, name)
    is_unseen_alias = line.skipped and statement.value.text.startswith("*")
    if line.is_read and (statement.is_preference or not (statement.is_literal or is_unseen_alias)):
        return None
    if name and kind.role is Role.UNKNOWN and "/" in version:
        key = "poolKinds" if line.aspect.is_of_nodes else "kinds"
        return Cause("unknown-kind", f"podfit does not know the kind {name}", f"Describe it under `{key}:`.")
    is_whole = kind.role is Role.POOL or (kind.is_read and kind.role is not Role.INERT)
    if line.is_read and is_whole and not line.skipped and line.aspect is not Aspect.MACHINE:
        return None
    fitting = (each for each in line.skipped if each.hides_nodes == line.aspect.is_of_nodes)
    fallback = _DESCRIBE_POOLS if line.aspect.is_of_nodes else _RENDER
    if skipped := next(fitting, None) or next(iter(line.skipped), None):
        return Cause("skipped", skipped.reason, skipped.remedy.advice if skipped.remedy else fallback)
    if line.is_read:
        what, key = ("pool", "pools") if line.aspect.is_of_nodes else ("workload", "kinds")
        advice = f"Check that it takes effect. If it does, describe the {what} under `{key}:` in .podfit.yaml."
        return Cause("no-effect", f"it alters no {what} that podfit builds from this file", advice)
    return Cause("unread", "podfit does not read this file", fallback)
