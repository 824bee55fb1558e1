"""What the API server, or a pool's own tool, would reject in a scheduling field."""

from collections.abc import Iterable
from dataclasses import replace

from podfit.model.doubts import Doubt
from podfit.model.grouping import grouped
from podfit.model.kinds import CHART_VALUES, Role, kind_of
from podfit.model.location import KeyPath, Ref, dotted
from podfit.model.meta import Meta
from podfit.model.reporting.findings import Edit, Finding, Fix, Severity
from podfit.model.verdict import Unknown
from podfit.model.versions import Version
from podfit.readers.fields import Field, read_meta
from podfit.readers.validation.deployers import deployer_faults
from podfit.readers.validation.faults import Data, Fault, mapping
from podfit.readers.validation.identity import identity_faults, removal_fault
from podfit.readers.validation.structure import KEY_FAULTS, checker
from podfit.readers.validation.vocabulary import homes
from podfit.sources.documents import Document

MOST_FINDINGS = 50
"""For one object. Aliases can repeat a fault a million times."""
_MOST_STRAYS = 4
"""More unknown keys side by side are one mistake: a whole block in the wrong place."""


_POD = "kubernetes.json#/$defs/Pod"
_API_SERVER = "the API server"
_JUDGES = {"karpenter": "Karpenter", "eksctl": "eksctl"}
"""Who would reject an object, by the schema that it breaks, if not the API server."""


def validate(document: Document) -> tuple[Finding, ...]:
    kind = kind_of(document.api_version, document.kind)
    schema, _, name = kind.schema.partition(":")
    definition = f"{schema}.json#/$defs/{name or document.kind}"
    faults = [*identity_faults(document), *(deployer_faults(document) if kind.role is Role.DEPLOYER else ())]
    if document.api_version == CHART_VALUES:
        # What a chart makes of its values' resources is not known, but `256m` of memory is wrong whatever it is.
        found = checker(definition)(_as_pod(document.data))
        faults += (fault for fault in found if fault.warning or "containers" not in fault.path)
    elif schema:
        found = checker(definition)(document.data)
        faults += (fault if schema == "eksctl" else _if_dropped(fault, document, definition) for fault in found)
    if not faults:
        return ()
    meta = read_meta(document, namespaced=kind.namespaced)
    meta = replace(meta, id=meta.id._replace(kind=meta.kind or "The object"))
    return _findings(faults, meta, meta.ref, _JUDGES.get(schema, _API_SERVER), definition)


def _if_dropped(fault: Fault, document: Document, definition: str) -> Fault:
    """Only strict validation, which is kubectl's default and Helm 4's, rejects a stray key. Otherwise it is dropped."""
    if fault.keyword not in KEY_FAULTS:
        return fault
    if document.from_chart:
        return fault._replace(warning="has a field that Helm 3 lets the API server drop, and Helm 4 fails on")
    if document.from_kubectl_provider:
        return fault._replace(warning="has a field that the API server drops or rejects")
    key = str(fault.path[-1])
    if definition != _POD and any(
        Field.of(document).at(*home, key).value not in (None, Unknown()) for home in homes(definition, key)
    ):
        return fault._replace(warning="has a second copy of a field, which the API server drops or rejects")
    return fault


def validate_scheduling(document: Document, meta: Meta, template: Field) -> tuple[Finding, ...]:
    """For the pod template that an operator makes from a document."""
    data = mapping(template.value)
    faults = [_if_dropped(fault, document, _POD) for fault in checker(_POD)(_as_pod(data))]
    whole = {name: mapping(data.get("spec")).get(name) for name in ("affinity", "topologySpreadConstraints")}
    # An operator may fill in what is missing, but it drops a key that it does not know.
    strays = (fault for fault in checker(_POD)({"spec": {**whole, "containers": []}}) if fault.keyword in KEY_FAULTS)
    faults += (fault._replace(warning="has a field that its operator drops or rejects") for fault in strays)
    return _findings(faults, meta, template.ref, _API_SERVER, _POD)


def validate_version(document: Document, cluster: Version | None) -> tuple[Finding, ...]:
    fault = removal_fault(document, cluster)
    if fault is None:
        return ()
    meta = read_meta(document, namespaced=kind_of(document.api_version, document.kind).namespaced)
    (finding,) = _findings([fault], meta, meta.ref, _API_SERVER, "")
    if cluster is None:
        finding = replace(finding, level=Severity.NOTE)
    if document.from_chart:
        doubt = Doubt("unresolved", "Its template may pick another version when it is rendered for the real cluster.")
        return (replace(finding, doubts=(doubt,)),)
    return (finding,)


def is_rejected(findings: Iterable[Finding]) -> bool:
    return any(finding.level is not Severity.WARNING for finding in findings)


def _findings(faults: Iterable[Fault], meta: Meta, root: Ref, judge: str, definition: str) -> tuple[Finding, ...]:
    first_at: dict[KeyPath, Fault] = {}
    for fault in faults:
        first_at.setdefault(fault.path, fault)
    strays = grouped((each for each in first_at.values() if each.keyword in KEY_FAULTS), lambda each: each.path[:-1])
    for _, *rest in (each for each in strays.values() if len(each) > _MOST_STRAYS):
        first_at = {path: each for path, each in first_at.items() if each not in rest}
    findings = (_finding(fault, meta, root, judge, definition) for fault in list(first_at.values())[:MOST_FINDINGS])
    return tuple(finding for finding in findings if finding is not None)


def _as_pod(template: Data) -> Data:
    """A chart or an operator may take other shapes than a pod does, so only a field of the usual shape is checked."""
    spec = mapping(template.get("spec"))
    usual: Data = {}
    if all(not isinstance(value, dict | list) for value in mapping(spec.get("nodeSelector")).values()):
        usual["nodeSelector"] = mapping(spec.get("nodeSelector"))
    if type(spec.get("tolerations")) is list and all(type(item) is dict for item in spec["tolerations"]):
        usual["tolerations"] = spec["tolerations"]
    usual["affinity"] = {
        name: part
        for name, part in mapping(spec.get("affinity")).items()
        if name in ("nodeAffinity", "podAffinity", "podAntiAffinity")
        and any("DuringScheduling" in str(key) for key in mapping(part))
    }
    containers = spec["containers"] if type(spec.get("containers")) is list else []
    return {"spec": {**usual, "containers": [{"resources": mapping(each).get("resources")} for each in containers]}}


def _finding(fault: Fault, meta: Meta, root: Ref, judge: str, definition: str) -> Finding | None:
    from podfit.readers.validation.explaining import explain

    at = root.child(*fault.path)
    verdict, level = f"would be rejected by {judge}", None
    if judge == "eksctl" and _differs_in_case(fault):
        # eksctl looks for unknown keys in any case, then reads them in one; self-managed taints it reads in any.
        if fault.path[0] == "nodeGroups" and "taints" in fault.path[:-1]:
            return None
        verdict, level = "has a key that eksctl ignores", Severity.WARNING
    explained = explain(fault, at, definition)
    if warning := fault.warning or explained.warning:
        verdict, level = warning, Severity.WARNING
    fault = explained
    fix = None
    if mend := fault.mend:
        value = f'"{mend.value}"' if isinstance(mend.value, str) and mend.action == "set" else str(mend.value)
        fix = Fix(f"{mend.action} {_name(fault.path)} to {value}", (Edit(mend.action, at, mend.value),), mend.safe)
    return Finding(
        f"{meta} {verdict}: {_name(fault.path)} {fault.problem}",
        at,
        meta,
        advice=fault.advice,
        fix=fix,
        level=level,
        key=dotted(fault.path),
    )


def _differs_in_case(fault: Fault) -> bool:
    return fault.keyword in KEY_FAULTS and str(fault.path[-1]).lower() in map(str.lower, fault.schema["properties"])


def _name(path: KeyPath) -> str:
    """The last two keys of a path, which are enough beside a line number."""
    keys = [index for index, step in enumerate(path) if isinstance(step, str)]
    return dotted(path[keys[-2] :] if len(keys) > 2 else path)
