"""Checks on the objects that govern pods: priority and runtime classes, limit ranges, quotas and autoscalers."""

from collections.abc import Iterator
from itertools import combinations

from podfit.model.quantity import UNIT, is_extended
from podfit.readers.validation.faults import Data, Fault, Rule, is_settled, mapping, mappings, repeated_entries, strings
from podfit.readers.validation.formats import COUNTED_IN_QUOTAS, FORMATS
from podfit.readers.validation.resources import amounts, is_exclusive, millibyte_faults

_HIGHEST_PRIORITY = 1_000_000_000
_SYSTEM_CLASSES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}
_BOUNDS = ("min", "defaultRequest", "default", "max")
_COMPUTE = tuple(prefix + name for name in ("cpu", "memory") for prefix in ("", "requests.", "limits."))
_OPPOSITE_SCOPES = (("BestEffort", "NotBestEffort"), ("Terminating", "NotTerminating"))


def _priority_class(priority_class: Data) -> Iterator[Fault]:
    name, value = mapping(priority_class.get("metadata")).get("name"), priority_class.get("value")
    if type(name) is not str:
        return
    if name in _SYSTEM_CLASSES:
        if value is None or (type(value) is int and value != _SYSTEM_CLASSES[name]):
            yield Fault(("value",), f"must be {_SYSTEM_CLASSES[name]} for {name}", "Remove this built-in class.")
        if priority_class.get("globalDefault") is True:
            yield Fault(("globalDefault",), f"must be false for {name}", "Remove this built-in class.")
    elif name.startswith("system-"):
        yield Fault(("metadata", "name"), "starts with 'system-', which is reserved", "Choose another name.")
    elif type(value) is int and value > _HIGHEST_PRIORITY:
        problem = f"is {value}, but only built-in classes may be above {_HIGHEST_PRIORITY}"
        yield Fault(("value",), problem, f"Use {_HIGHEST_PRIORITY} or less.")


def _runtime_scheduling(scheduling: Data) -> Iterator[Fault]:
    for path in repeated_entries(scheduling, "tolerations", "key", "operator", "value", "effect"):
        yield Fault(path, "repeats an earlier toleration", "Remove it.")


def _limit_range(spec: Data) -> Iterator[Fault]:
    for path in repeated_entries(spec, "limits", "type"):
        yield Fault((*path, "type"), "repeats the type of an earlier entry", "Merge the two entries.")


def _limit(limit: Data) -> Iterator[Fault]:
    kind = limit.get("type")
    found = {part: amounts(limit.get(part)) for part in (*_BOUNDS, "maxLimitRequestRatio")}
    for part, quantities in found.items():
        yield from millibyte_faults(limit, part)
        if kind == "Pod" and quantities and part.startswith("default"):
            yield Fault((part,), "is not allowed when the type is Pod", "Move it to an entry of type Container.")
        for name in quantities if kind in ("Pod", "Container") else ():
            if problem := FORMATS["container-resource"](name):
                yield Fault((part, name), f"has a key that {problem}", "Rename the key, or remove it.")
    ends = limit.get("min"), limit.get("max")
    if kind == "PersistentVolumeClaim" and all(is_settled(end) and "storage" not in mapping(end) for end in ends):
        yield Fault(("type",), "is PersistentVolumeClaim, which needs min.storage or max.storage", "Add one of them.")
    for low, high in combinations(_BOUNDS, 2):
        for name, amount in found[low].items():
            if amount > found[high].get(name, amount):
                problem = f"is {limit[low][name]}, above the {high} of {limit[high][name]}"
                yield Fault((low, name), problem, "Keep min <= defaultRequest <= default <= max.")
    for name, amount in found["defaultRequest"].items():
        inherits = (
            kind == "Container" and is_settled(limit.get("default")) and name not in mapping(limit.get("default"))
        )
        if is_exclusive(name) and amount != found["max" if inherits else "default"].get(name, amount):
            problem = "must equal the default limit, since it cannot be overcommitted"
            yield Fault(("defaultRequest", name), problem, "Make them equal.")
    for name, ratio in found["maxLimitRequestRatio"].items():
        least, most = found["min"].get(name), found["max"].get(name)
        if ratio < UNIT:
            yield Fault(("maxLimitRequestRatio", name), "must be at least 1", "Raise it.")
        elif least and most is not None and ratio / UNIT > most / least:
            yield Fault(("maxLimitRequestRatio", name), "is above max divided by min", "Lower it, or widen the range.")


def _quota(spec: Data) -> Iterator[Fault]:
    hard = amounts(spec.get("hard"))
    for name, amount in hard.items():
        is_counted = name in COUNTED_IN_QUOTAS or (is_extended(name) and not name.startswith("requests."))
        if is_counted and amount % UNIT:
            yield Fault(("hard", name), "must be a whole number", "Round it.")
    expressions = mappings(mapping(spec.get("scopeSelector")).get("matchExpressions"))
    named = [(index, item["scopeName"]) for index, item in expressions if type(item.get("scopeName")) is str]
    for path, scopes in ((("scopes",), strings(spec.get("scopes"))), (("scopeSelector", "matchExpressions"), named)):
        for index, scope in scopes:
            if refused := [name for name in hard if not _in_scope(name, scope)]:
                problem = f"is {scope}, which does not apply to {refused[0]}"
                yield Fault((*path, index), problem, f"Move {refused[0]} to a quota without this scope.")
        for pair in _OPPOSITE_SCOPES:
            if {scope for _, scope in scopes}.issuperset(pair):
                yield Fault(path, f"has both {pair[0]} and {pair[1]}", "Keep one of them.")
    for index, item in expressions:
        is_flag = item.get("scopeName") in ("CrossNamespacePodAffinity", *_OPPOSITE_SCOPES[0], *_OPPOSITE_SCOPES[1])
        if is_flag and item.get("operator") in ("In", "NotIn", "DoesNotExist"):
            problem = f"must be Exists for the scope {item['scopeName']}"
            yield Fault(("scopeSelector", "matchExpressions", index, "operator"), problem, "Write Exists.")


def _in_scope(resource: str, scope: str) -> bool:
    if "/" in resource or FORMATS["quota-resource"](resource):
        return True
    if scope == "VolumeAttributesClass":
        return resource in ("persistentvolumeclaims", "requests.storage")
    return resource == "pods" or (scope != "BestEffort" and resource in _COMPUTE)


def _autoscaler(spec: Data) -> Iterator[Fault]:
    least, most, metrics = spec.get("minReplicas"), spec.get("maxReplicas"), spec.get("metrics")
    if most is None and spec.get("scaleTargetRef") is not None:
        yield Fault(("maxReplicas",), "is missing", "Add maxReplicas.")
    if type(least) is not int:
        return
    if type(most) is int and 0 < most < least:
        yield Fault(("maxReplicas",), f"is {most}, below the minReplicas of {least}", "Raise it, or lower minReplicas.")
    # Behind a feature gate, an Object or External metric allows scaling to zero.
    kinds = [mapping(metric).get("type") for metric in metrics] if type(metrics) is list else [metrics] * bool(metrics)
    if least == 0 and all(kind in ("Resource", "ContainerResource", "Pods") for kind in kinds):
        yield Fault(("minReplicas",), "is 0, but must be at least 1", "Use 1 or more.")


RULES: dict[str, Rule] = {
    "priority-class": _priority_class,
    "runtime-scheduling": _runtime_scheduling,
    "limit-range": _limit_range,
    "limit": _limit,
    "quota": _quota,
    "autoscaler": _autoscaler,
}
