"""What any tool would reject in a pool, for the formats that have no schema of their own in podfit."""

from collections.abc import Collection, Iterator

from podfit.model.location import Ref, dotted
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.wording import listed
from podfit.readers.platforms.taints import BadEffect
from podfit.readers.platforms.unread import Misspelt
from podfit.readers.pools.found import Found
from podfit.readers.validation.formats import FORMATS


def keep(found: Found, pool: Pool, judge: str, kubelet_keys: Collection[object] | bool = False) -> None:
    """Adds the pool, and what `judge` would reject in it. `kubelet_keys` says which labels the kubelet sets."""
    found.pools.append(pool)
    for at, subject, problem in _faults(pool, kubelet_keys):
        message = f"{pool.meta} would be rejected by {judge}: {subject} {problem}"
        found.findings.append(Finding(message, at, pool.meta, key=f"{dotted(at.path)} {subject}"))
    for slip in (each for each in pool.unread if isinstance(each, Misspelt)):
        message = f"{pool.meta} has a field that is ignored or rejected: {slip.name}; did you mean {slip.meant}?"
        advice = f"Write {slip.meant}."
        found.findings.append(
            Finding(message, slip.ref, pool.meta, advice=advice, level=Severity.WARNING, key=slip.name)
        )


def _faults(pool: Pool, kubelet_keys: Collection[object] | bool) -> Iterator[tuple[Ref, str, str]]:
    for key, label in pool.labels.items():
        if not label.added_by and label.ref.origin.file:
            by_kubelet = kubelet_keys if isinstance(kubelet_keys, bool) else key in kubelet_keys
            if problem := FORMATS["kubelet-label-key" if by_kubelet else "label-key"](key):
                yield label.ref, f"the label {key}", problem
            elif problem := FORMATS["label-value"](label.values.single or ""):
                yield label.ref, f"the value of the label {key}", problem
    for taint in pool.taints:
        if taint.added_by:
            continue
        if isinstance(taint.key, str) and (problem := FORMATS["label-key"](taint.key)):
            yield taint.ref, f"the taint key {taint.key}".rstrip(), problem
        elif isinstance(taint.value, str) and (problem := FORMATS["label-value"](taint.value)):
            yield taint.ref, f"the value of the taint {taint.key}", problem
        elif isinstance(taint.effect, BadEffect):
            stated = f", not {taint.effect}" if taint.effect.text else ""
            choices = listed(taint.effect.expected, joiner="or")
            yield taint.ref.child("effect"), f"the effect of the taint {taint.key}", f"must be {choices}{stated}"
    size = pool.size
    if size.maximum is not None and size.minimum > size.maximum:
        yield size.ref, "its maximum size", f"is {size.maximum}, below its minimum of {size.minimum}"
