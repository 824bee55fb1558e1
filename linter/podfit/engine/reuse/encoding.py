"""A cluster's outcome as JSON. Reading it back makes only the plain data classes that are listed here.

What only `--fix` and `--base` use is left out: they read the clusters that they work on afresh.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from datetime import date
from typing import Any

from podfit.api.rule import WaiverUse
from podfit.engine.outcomes import Outcome, WaiverRecord
from podfit.model.doubts import Doubt, Hidden, Remedy
from podfit.model.location import NOWHERE, Excerpt, Ref, Span, ref_at
from podfit.model.meta import Meta, ObjectId, Unit
from podfit.model.reporting.coverage import ClusterSummary
from podfit.model.reporting.excerpts import excerpt
from podfit.model.reporting.findings import Finding, Fix, Severity
from podfit.model.reporting.results import Place, Result, Undecided
from podfit.model.settings import Waiver

_CLASSES = (
    *(ClusterSummary, Doubt, Excerpt, Finding, Fix, ObjectId, Outcome, Place, Remedy, Result),
    *(Hidden, Severity, Span, Undecided, Unit, Waiver, WaiverRecord, WaiverUse),
)
_MAKERS: dict[str, Callable[..., object]] = {
    **{each.__name__: each for each in _CLASSES},
    "tuple": lambda *items: items,
    "frozenset": lambda *items: frozenset(items),
    "date": date.fromisoformat,
    "Meta": lambda object_id, unit: Meta(object_id, NOWHERE, unit),
    "Ref": lambda span: NOWHERE if span is None else ref_at(span),
}


def encode(value: Any) -> object:
    """Anything but a scalar becomes a list: the name of its maker, then the arguments."""
    if value is None or type(value) in (str, int, bool):
        return value
    return ["Ref" if isinstance(value, Ref) else type(value).__name__, *map(encode, _arguments(value))]


def decode(data: Any) -> Any:
    return _MAKERS[data[0]](*map(decode, data[1:])) if isinstance(data, list) else data


def _arguments(value: Any) -> Any:
    match value:
        case Ref():
            return [None if value is NOWHERE else value.span()]
        case Span():
            value = replace(value, text="", excerpt=excerpt(value))
        case Meta():
            return value.id, value.unit
        case Severity() | Hidden():
            return [value.value]
        case date():
            return [value.isoformat()]
        case Finding():
            fix = replace(value.fix, edits=()) if value.fix and value.fix.is_on_offer else None
            value = replace(value, fix=fix, related=(), cause=None, harms=())
    return [getattr(value, each.name) for each in fields(value)] if is_dataclass(value) else value
