"""References to objects that are often made elsewhere. One is reported only on evidence of a mistake."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from podfit.api import (
    NO,
    NOTE,
    Autoscaler,
    Edit,
    Finding,
    Fix,
    Graph,
    Meta,
    Ref,
    Related,
    ServiceAccount,
    VolumeClaim,
    is_slip,
    listed,
    near_misses,
    same_namespace,
)

_SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "Rollout")
# EKS Auto Mode and AKS's node auto-provisioning bring a class each.
_BUILT_IN_NODE_CLASSES = (("NodeClass", "default"), ("AKSNodeClass", "default"))


class _Reference(NamedTuple):
    owner: Meta
    kind: str
    name: str
    at: Ref


def dangling_references(graph: Graph) -> Iterator[Finding]:
    workloads = [item for item in graph.workloads if not item.fragment]
    claims = [
        _Reference(item.meta, "PersistentVolumeClaim", claim.name, claim.ref)
        for item in graph.workloads
        for claim in item.pod.claims
        if not _is_from_a_template(graph, claim.name)
    ]
    accounts = [
        _Reference(item.meta, "ServiceAccount", name, item.pod.service_account_ref)
        for item in graph.workloads
        if isinstance(name := item.pod.service_account, str) and name not in ("", "default")
    ]
    targets = [
        _Reference(scaler.meta, kind, name, scaler.meta.ref.child("spec", "scaleTargetRef", "name"))
        for scaler in graph.cluster.all(Autoscaler)
        # Flagger makes the Deployment whose name ends in -primary.
        if isinstance(name := scaler.target_name, str) and not name.endswith("-primary")
        if (kind := str(scaler.target_kind)) in _SCALABLE
    ]
    scalable = [item.meta for item in workloads if item.meta.kind in _SCALABLE]
    yield from _check(graph, claims, [item.meta for item in graph.cluster.all(VolumeClaim)], "its pods stay Pending")
    yield from _check(graph, accounts, [item.meta for item in graph.cluster.all(ServiceAccount)], "no pod is created")
    yield from _check(graph, targets, scalable, "nothing is scaled")
    yield from _node_classes(graph)


def _is_from_a_template(graph: Graph, claim: str) -> bool:
    stem, _, ordinal = claim.rpartition("-")
    return ordinal.isdigit() and any(
        stem == f"{template.meta.name}-{item.meta.name}"
        for item in graph.workloads
        for template in item.claim_templates
    )


def _check(graph: Graph, references: list[_Reference], defined: list[Meta], effect: str) -> Iterator[Finding]:
    by_name: dict[str, list[Meta]] = {}
    for meta in defined:
        by_name.setdefault(meta.name, []).append(meta)
    targets = {
        reference: [
            meta
            for meta in by_name.get(reference.name, ())
            if meta.kind == reference.kind and same_namespace(reference.owner, meta) is not NO
        ]
        for reference in references
    }
    used = {meta for found in targets.values() for meta in found}
    for reference, found in targets.items():
        if not found and (meant := _meant(graph, reference, defined, used)):
            yield _finding(reference, meant, effect)


def _meant(graph: Graph, reference: _Reference, defined: Sequence[Meta], used: Collection[Meta]) -> Meta | None:
    owner, name = reference.owner, reference.name
    in_sight = [meta for meta in defined if graph.overlays.coexist(owner, meta)]
    beside = [meta for meta in in_sight if same_namespace(owner, meta) is not NO]
    if any(mark in meta.name for meta in beside for mark in "${") or "$" in name:
        return None  # a name that does not resolve may be the one
    if slip := next((meta for meta in beside if meta.kind == reference.kind and is_slip(name, meta.name)), None):
        return slip
    # Weaker evidence. Where something unread could define the name, it must come from the owner's own files.
    hidden = graph.cluster.may_hide_objects(owner.namespace)
    spare = [meta for meta in in_sight if meta not in used and (not hidden or meta.unit.name == owner.unit.name)]
    if namesake := next((meta for meta in (spare if hidden else in_sight) if meta.name == name), None):
        return namesake
    near = {meta.name: meta for meta in spare if meta.kind == reference.kind and same_namespace(owner, meta) is not NO}
    affixed = [other for other in near if _has_affix(name, other) or _has_affix(other, name)]
    return next((near[other] for other in (*near_misses(name, near, 0.85), *affixed)), None)


def _has_affix(longer: str, shorter: str) -> bool:
    return longer.startswith(f"{shorter}-") or longer.endswith(f"-{shorter}")


def _finding(reference: _Reference, meant: Meta, effect: str) -> Finding:
    owner, kind, name, at = reference
    fix = None
    if meant.name != name:
        hint, advice = f"; did you mean {meant.name}?", f"Name an existing {kind}, or define this one."
        fix = Fix(f"name {meant.name}", (Edit("set", at, meant.name),))
    elif meant.kind != kind:
        hint, advice = f"; there is a {meant.kind} of that name", f"Set the kind to {meant.kind}."
    else:
        hint, advice = f" in {owner.namespace}, only in {meant.namespace}", "Put the two in one namespace."
    return Finding(
        f"{owner} names the {kind} {name}, which is not defined{hint}",
        at,
        owner,
        label=f"without it, {effect}",
        related=(Related(meant.name_ref, f"{meant} is defined here"),),
        advice=advice,
        fix=fix,
        key=f"{kind}/{name}",
    )


def _node_classes(graph: Graph) -> Iterator[Finding]:
    """The evidence is that the files define other classes of that kind."""
    references = {
        pool: pool.karpenter.node_class for pool in graph.pools if pool.karpenter and pool.karpenter.node_class
    }
    used = {(named.kind, named.name) for named in references.values()}
    for pool, named in references.items():
        if named.defined or not named.others or (named.kind, named.name) in _BUILT_IN_NODE_CLASSES:
            continue
        if any(mark in name for name in (named.name, *named.others) for mark in "${"):
            continue
        spare = [name for name in named.others if (named.kind, name) not in used]
        guesses = near_misses(named.name, named.others, 0.85) or spare
        guess = guesses[0] if len(guesses) == 1 else None
        yield Finding(
            f"{pool.meta} names the {named.kind} {named.name}, which is not defined"
            + (f"; did you mean {guess}?" if guess else ""),
            named.ref,
            pool.meta,
            label="without it, the pool makes no node",
            evidence=(f"defined: {listed(sorted(named.others), 8)}",),
            advice=f"Name an existing {named.kind}, or define this one.",
            fix=Fix(f"name {guess}", (Edit("set", named.ref, guess),)) if guess else None,
            level=NOTE if graph.cluster.may_hide_objects() and not guesses else None,
            key=f"{named.kind}/{named.name}",
        )
