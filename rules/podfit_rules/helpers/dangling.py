"""References to objects that are often made elsewhere. One is reported only on evidence of a mistake."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from podfit.api import (
    NO,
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
from podfit_rules.helpers.hidden import MAY_BE_HIDDEN
from podfit_rules.helpers.spelling import Speller

_SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "Rollout")
# EKS Auto Mode and AKS's node auto-provisioning bring a class each.
_BUILT_IN_NODE_CLASSES = (("NodeClass", "default"), ("AKSNodeClass", "default"))


class _Reference(NamedTuple):
    owner: Meta
    kind: str
    name: str
    at: Ref


def dangling_references(graph: Graph) -> Iterator[Finding]:
    # A StatefulSet makes a claim for each replica, named by its template, itself and an ordinal.
    stems = {f"{claim.meta.name}-{item.meta.name}" for item in graph.workloads for claim in item.claim_templates}
    claims = [
        _Reference(item.meta, "PersistentVolumeClaim", claim.name, claim.ref)
        for item in graph.workloads
        for claim in item.pod.claims
        if claim.name.rpartition("-")[0] not in stems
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
    scalable = [item.meta for item in graph.workloads if item.meta.kind in _SCALABLE and not item.fragment]
    yield from _check(graph, claims, [item.meta for item in graph.cluster.all(VolumeClaim)], "its pods stay Pending")
    yield from _check(graph, accounts, [item.meta for item in graph.cluster.all(ServiceAccount)], "no pod is created")
    yield from _check(graph, targets, scalable, "nothing is scaled")
    yield from _node_classes(graph)


def _check(graph: Graph, references: list[_Reference], defined: list[Meta], effect: str) -> Iterator[Finding]:
    definitions = _Definitions(graph, defined, references)
    for reference in references:
        if not definitions.targets(reference) and (meant := definitions.meant_by(reference)):
            yield _finding(reference, meant, effect)


class _Definitions:
    """The objects that one kind of reference can name."""

    def __init__(self, graph: Graph, defined: list[Meta], references: list[_Reference]) -> None:
        self._graph = graph
        self._by_name: defaultdict[str, list[Meta]] = defaultdict(list)
        self._by_part: defaultdict[str, list[Meta]] = defaultdict(list)
        names: defaultdict[str | None, list[str]] = defaultdict(list)
        for meta in defined:
            self._by_name[meta.name].append(meta)
            names[meta.namespace].append(meta.name)
            for part in _ends(meta.name):
                self._by_part[part].append(meta)
        self._spellers = {namespace: Speller(found) for namespace, found in names.items()}
        self._unresolved = [meta for meta in defined if _is_unresolved(meta.name)]
        self._used = {meta for reference in references for meta in self.targets(reference)}

    def targets(self, reference: _Reference) -> list[Meta]:
        return _beside(reference, self._by_name[reference.name])

    def meant_by(self, reference: _Reference) -> Meta | None:
        owner, name = reference.owner, reference.name
        if _is_unresolved(name) or _beside(reference, self._unresolved):
            return None
        spellers = (self._spellers[key] for key in (owner.namespace, None) if key in self._spellers)
        near = self._named(other for speller in spellers for other in speller.near(name, 0.75))
        slips = [meta for meta in _beside(reference, near) if is_slip(name, meta.name)]
        # Weaker evidence: an object that nothing else names, with nearly the same name.
        similar = [*self._named(near_misses(name, (meta.name for meta in near), 0.85))]
        similar += [*self._named(_ends(name)), *self._by_part[name]]
        weaker = [*self._by_name[name], *(meta for meta in _beside(reference, similar) if meta not in self._used)]
        if self._graph.cluster.may_hide_objects(owner.namespace):
            # Something unread could define the name, so the evidence must lie in the owner's own files.
            weaker = [meta for meta in weaker if meta not in self._used and meta.unit.name == owner.unit.name]
        return next((meta for meta in (*slips, *weaker) if self._graph.overlays.coexist(owner, meta)), None)

    def _named(self, names: Iterable[str]) -> list[Meta]:
        return [meta for name in names for meta in self._by_name[name]]


def _beside(reference: _Reference, defined: list[Meta]) -> list[Meta]:
    return [meta for meta in defined if meta.kind == reference.kind and same_namespace(reference.owner, meta) is not NO]


def _ends(name: str) -> list[str]:
    """What is left of a name without a prefix or a suffix: `a-b-c` gives `a`, `b-c`, `a-b` and `c`."""
    return [part for at, letter in enumerate(name[:253]) if letter == "-" for part in (name[:at], name[at + 1 :])]


def _is_unresolved(name: str) -> bool:
    return "$" in name or "{" in name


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
        if any(map(_is_unresolved, (named.name, *named.others))):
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
            doubts=MAY_BE_HIDDEN if graph.cluster.may_hide_objects() and not guesses else (),
            key=f"{named.kind}/{named.name}",
        )
