"""Checks across the fields of a pod: selectors, tolerations, spread and host ports."""

from collections.abc import Iterator

from podfit.model.labels.taints import EFFECTS, NO_EXECUTE
from podfit.model.labels.values import as_integer
from podfit.model.location import KeyPath
from podfit.readers.validation.faults import (
    Data,
    Fault,
    Mend,
    Rule,
    identity,
    mapping,
    mappings,
    repeated_entries,
    repeats,
    strings,
)
from podfit.readers.validation.resources import overhead_faults, pod_level_faults


def _requirement(requirement: Data) -> Iterator[Fault]:
    operator, values = requirement.get("operator"), requirement.get("values")
    if values is not None and type(values) is not list:
        return
    if operator in ("In", "NotIn") and not values:
        advice = "List the values, or use the operator Exists or DoesNotExist."
        yield Fault(("values",), f"must hold a value when the operator is {operator}", advice)
    elif operator in ("Exists", "DoesNotExist") and values:
        advice = "Remove the values, or use the operator In or NotIn."
        yield Fault(("values",), f"must be empty when the operator is {operator}", advice)
    elif operator in ("Gt", "Lt") and len(values or ()) != 1:
        yield Fault(("values",), f"must hold exactly one value when the operator is {operator}", "Give one number.")


def _toleration(toleration: Data) -> Iterator[Fault]:
    operator, value, effect = toleration.get("operator"), toleration.get("value"), toleration.get("effect")
    if toleration.get("key") in (None, "") and operator in (None, "", "Equal", "Gt", "Lt"):
        advice = "Name the taint's key, or use the operator Exists to tolerate every taint."
        yield Fault(("operator",), "must be Exists when there is no key", advice)
    if operator == "Exists" and value and type(value) is str:
        advice = "Remove the value, or use the operator Equal."
        yield Fault(("value",), "must be empty when the operator is Exists", advice)
    if operator in ("Gt", "Lt") and (value is None or (type(value) is str and as_integer(value) is None)):
        yield Fault(("value",), f"must be a whole number when the operator is {operator}", 'Write it as in "900".')
    if toleration.get("tolerationSeconds") is not None and effect != NO_EXECUTE and effect in (None, "", *EFFECTS):
        advice = "Remove tolerationSeconds, or set the effect to NoExecute."
        yield Fault(("tolerationSeconds",), "is allowed only with the effect NoExecute", advice)


def _label_keys(term: Data) -> Iterator[Fault]:
    selector = term.get("labelSelector")
    for name in ("matchLabelKeys", "mismatchLabelKeys"):
        if selector is None and type(term.get(name)) is list and term[name]:
            yield Fault((name,), "is allowed only with a labelSelector", "Add a labelSelector.")
    if not term.get("matchLabelKeys"):
        return
    # The API server adds each key to a pod's selector, so it takes one mention there to be its own.
    expressions = [item.get("key") for _, item in mappings(mapping(selector).get("matchExpressions"))]
    labels = mapping(mapping(selector).get("matchLabels"))
    mismatched = {key for _, key in strings(term.get("mismatchLabelKeys"))}
    for index, key in strings(term["matchLabelKeys"]):
        if key in mismatched:
            yield Fault(("matchLabelKeys", index), "is also in mismatchLabelKeys", "Keep it in one of them.")
        elif expressions.count(key) + (labels.get(key) is not None) > 1:
            yield Fault(("matchLabelKeys", index), "is also in the labelSelector", "Keep it in one of them.")


def _spread(constraint: Data) -> Iterator[Fault]:
    if constraint.get("minDomains") is not None and constraint.get("whenUnsatisfiable") == "ScheduleAnyway":
        advice = "Remove minDomains, or use DoNotSchedule."
        yield Fault(("minDomains",), "is allowed only when whenUnsatisfiable is DoNotSchedule", advice)
    yield from _label_keys(constraint)


def _pod(spec: Data) -> Iterator[Fault]:
    for name, keys in (
        ("topologySpreadConstraints", ("topologyKey", "whenUnsatisfiable")),
        ("schedulingGates", ("name",)),
    ):
        if name in spec:
            for path in repeated_entries(spec, name, *keys):
                yield Fault(path, f"has the same {' and '.join(keys)} as an earlier entry", "Keep one of them.")
    yield from _host_ports(spec)
    if spec.get("resources") is not None:
        yield from pod_level_faults(spec)
    if spec.get("overhead") is not None:
        yield from overhead_faults(spec, "overhead")


def _host_ports(spec: Data, *, defaulted: bool = False) -> Iterator[Fault]:
    """With `defaulted`, a port on the host's network is a host port, as it is in a pod but not in a template."""
    on_host = spec.get("hostNetwork") is True
    claimed: list[tuple[KeyPath, object]] = []
    for group in ("containers", "initContainers"):
        for index, container in mappings(spec[group]) if group in spec else ():
            for number, port in mappings(container["ports"]) if "ports" in container else ():
                inner = port.get("containerPort")
                outer = port.get("hostPort") or (inner if on_host and defaulted else None)
                if type(outer) is not int or not outer:
                    continue
                path = (group, index, "ports", number)
                if on_host and group == "containers" and type(inner) is int and inner != outer:
                    problem = f"must equal the containerPort, {inner}, when hostNetwork is true"
                    yield Fault((*path, "hostPort"), problem, "Make them equal.", Mend("set", inner, safe=False))
                if address := identity(port, "protocol", "hostIP"):
                    # Init containers run one at a time, so each is checked alone.
                    owner = index if group == "initContainers" else None
                    claimed.append(((*path, "hostPort"), (owner, outer, address[0] or "TCP", address[1])))
                    if address[0] not in ("", "TCP", "UDP", "SCTP"):
                        mend = Mend("set", address[0].upper()) if address[0].upper() in ("TCP", "UDP", "SCTP") else None
                        yield Fault((*path, "protocol"), "must be TCP, UDP or SCTP", "Write it in capitals.", mend)
    for taken in repeats(claimed) if claimed else ():
        yield Fault(taken, "is already taken by another port of this pod", "Use each host port once for a protocol.")


def _bare_pod(pod: Data) -> Iterator[Fault]:
    spec = mapping(pod.get("spec"))
    if type(spec.get("nodeName")) is str and spec["nodeName"] and mappings(spec.get("schedulingGates")):
        yield Fault(("spec", "nodeName"), "cannot be set while there are schedulingGates", "Remove one of them.")
    if spec.get("hostNetwork") is True:
        yield from (fault.under("spec") for fault in _host_ports(spec, defaulted=True))


RULES: dict[str, Rule] = {
    "requirement": _requirement,
    "toleration": _toleration,
    "label-keys": _label_keys,
    "spread": _spread,
    "pod": _pod,
    "bare-pod": _bare_pod,
}
