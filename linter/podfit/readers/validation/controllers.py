"""Checks on what keeps pods running: a controller's selector and update strategy, and a disruption budget."""

import re
from collections.abc import Iterator

from podfit.readers.validation.faults import Data, Fault, Mend, Rule, is_settled, mapping, mappings

_PERCENT = re.compile(r"([0-9]{1,18})%")


def _controller(controller: Data) -> Iterator[Fault]:
    spec = mapping(controller.get("spec"))
    selector, template = spec.get("selector"), mapping(spec.get("template"))
    metadata = template.get("metadata")
    labels = mapping(metadata).get("labels")
    if selector is None:
        # Before apps/v1 the selector had a default.
        if controller.get("apiVersion") == "apps/v1" and labels and is_settled(spec) and _is_whole(template):
            yield Fault(("spec", "selector"), "is missing", "Add selector.matchLabels with the template's labels.")
    elif type(selector) is dict and all(part in (None, {}, []) for part in selector.values()):
        yield Fault(("spec", "selector"), "must not be empty", "Add matchLabels with the template's labels.")
    else:
        unmatched = list(_unmatched(mapping(selector), mapping(labels)))
        if unmatched and all(map(is_settled, (template, metadata, labels))) and _is_whole(template):
            yield from (fault.under("spec", "selector") for fault in unmatched)


def _is_whole(template: Data) -> bool:
    """A patch, which leaves out what its base has, seldom names an image for every container."""
    containers = mappings(mapping(template.get("spec")).get("containers"))
    return bool(containers) and all("image" in container for _, container in containers)


def _unmatched(selector: Data, labels: Data) -> Iterator[Fault]:
    def fault(key: str, *path: str | int) -> Fault:
        has = f"have {key}: {labels[key]}" if labels.get(key) is not None else f"lack {key}"
        advice = "Make them agree. A selector cannot change once the object exists, so prefer to edit the labels."
        return Fault(path, f"does not match the template's labels, which {has}", advice)

    def is_known(key: object) -> bool:
        return type(key) is str and (key not in labels or type(labels[key]) is str)

    for key, value in mapping(selector.get("matchLabels")).items():
        if labels.get(key) != value and type(value) is str and is_known(key):
            yield fault(key, "matchLabels", key)
    for index, expression in mappings(selector.get("matchExpressions")):
        key, operator, values = expression.get("key"), expression.get("operator"), expression.get("values")
        if not is_known(key):
            continue
        values = ["" if value is None else value for value in values] if type(values) is list else []
        is_listed = bool(values) and all(type(value) is str for value in values)
        if (
            (operator == "Exists" and key not in labels)
            or (operator == "DoesNotExist" and key in labels)
            or (operator == "In" and is_listed and labels.get(key) not in values)
            or (operator == "NotIn" and is_listed and labels.get(key) in values)
        ):
            yield fault(str(key), "matchExpressions", index)


def _number(value: object) -> int | None:
    """Of a count or a percentage."""
    if type(value) is str:
        return int(match[1]) if (match := _PERCENT.fullmatch(value)) else None
    return value if type(value) is int and value >= 0 else None


def _count_or_percent(parent: Data, key: str, *, capped: bool = True) -> Iterator[Fault]:
    value = parent.get(key)
    if type(value) is int and value < 0:
        yield Fault((key,), f"is {value}, but must not be negative", "Use 0 or more.")
    elif type(value) is str and re.fullmatch(r"0|[1-9][0-9]{0,8}", value):
        problem = f'is the string "{value}", but a string must be a percentage'
        yield Fault((key,), problem, "Remove the quotes, or add a percent sign.", Mend("set", int(value)))
    elif type(value) is str and _number(value) is None:
        yield Fault((key,), "is not a whole number or a whole percentage", "Write it as in 1 or 25%.")
    elif type(value) is str and capped and (_number(value) or 0) > 100:
        yield Fault((key,), f"is {value}, but must not be above 100%", "Use 100% or less.")


def _rolling_faults(rolling: Data, *, is_daemon: bool) -> Iterator[Fault]:
    yield from _count_or_percent(rolling, "maxUnavailable")
    yield from _count_or_percent(rolling, "maxSurge", capped=is_daemon)
    unavailable, surge = (
        _number(default if rolling.get(key) is None else rolling[key])
        for key, default in (("maxUnavailable", 1), ("maxSurge", 0 if is_daemon else 1))
    )
    if unavailable == 0 and surge == 0:
        mend = Mend("set", 1, safe=False)
        yield Fault(("maxUnavailable",), "cannot be 0 when maxSurge is 0", "Raise one of them.", mend)
    elif is_daemon and unavailable and surge:
        problem = "must be 0 when maxSurge is not" + (
            ", and is 1 by default" if "maxUnavailable" not in rolling else ""
        )
        yield Fault(("maxUnavailable",), problem, "Set one of them to 0.", Mend("set", 0, safe=False))


def _strategy(strategy: Data, *, is_daemon: bool = False) -> Iterator[Fault]:
    rolling = strategy.get("rollingUpdate")
    if rolling and is_settled(rolling) and strategy.get("type") in (None, "", "RollingUpdate"):
        yield from (fault.under("rollingUpdate") for fault in _rolling_faults(rolling, is_daemon=is_daemon))


def _no_rolling_update(strategy: Data, kind: str) -> Iterator[Fault]:
    if strategy.get("type") == kind and type(strategy.get("rollingUpdate")) is dict:
        advice = "Remove rollingUpdate, or use the type RollingUpdate."
        yield Fault(("rollingUpdate",), f"is not allowed when the type is {kind}", advice)


def _budget(spec: Data) -> Iterator[Fault]:
    if all(type(spec.get(key)) in (int, str) for key in ("minAvailable", "maxUnavailable")):
        yield Fault(("maxUnavailable",), "cannot be set together with minAvailable", "Keep one of them.")
    yield from _count_or_percent(spec, "minAvailable")
    yield from _count_or_percent(spec, "maxUnavailable")


RULES: dict[str, Rule] = {
    "controller": _controller,
    "deployment-strategy": lambda strategy: (*_strategy(strategy), *_no_rolling_update(strategy, "Recreate")),
    "stateful-strategy": lambda strategy: _no_rolling_update(strategy, "OnDelete"),
    "daemon-strategy": lambda strategy: _strategy(strategy, is_daemon=True),
    "budget": _budget,
}
