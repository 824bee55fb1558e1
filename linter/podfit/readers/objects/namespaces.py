"""Reads Namespaces, and the service accounts, limits and quotas within one."""

import json

from podfit.model.labels.selectors import UNRESOLVED, Requirement
from podfit.model.labels.taints import Toleration
from podfit.model.location import FixedOrigin
from podfit.model.meta import Meta
from podfit.model.objects import Limit, LimitRange, Namespace, Quota
from podfit.model.verdict import Unknown
from podfit.readers.fields import Field
from podfit.readers.selectors import read_tolerations


def read_namespace(meta: Meta, root: Field) -> Namespace:
    annotations = root["metadata"]["annotations"]
    if not isinstance(annotations.value, dict):
        return Namespace(meta)
    return Namespace(
        meta,
        _selector(annotations[Namespace.SELECTOR_ANNOTATION]),
        _selector(annotations["openshift.io/node-selector"]),
        _tolerations(annotations["scheduler.alpha.kubernetes.io/defaultTolerations"]),
        _tolerations(annotations["scheduler.alpha.kubernetes.io/tolerationsWhitelist"]),
    )


def _selector(annotation: Field) -> tuple[Requirement, ...] | None:
    if not annotation:
        return None
    if not isinstance(annotation.value, str):
        return (UNRESOLVED,)
    pairs = [pair.split("=") for pair in annotation.value.split(",") if pair.strip()]
    return tuple(
        Requirement(pair[0].strip(), "In", (pair[1].strip(),), annotation.ref, True) if len(pair) == 2 else UNRESOLVED
        for pair in pairs
    )


def _tolerations(annotation: Field) -> tuple[Toleration, ...]:
    if not annotation.value:
        return ()
    try:
        listed = json.loads(annotation.value)
    except (TypeError, ValueError, RecursionError):
        listed = Unknown(str(annotation.value))
    return read_tolerations(Field(listed, FixedOrigin(annotation.ref.span())))


def read_limit_range(meta: Meta, root: Field) -> LimitRange:
    return LimitRange(meta, tuple(map(_limit, root["spec"]["limits"])))


def _limit(item: Field) -> Limit:
    sections = [item[name] for name in ("min", "max", "default", "defaultRequest", "maxLimitRequestRatio")]
    minimum, maximum, limits, requests, ratio = amounts = [section.resources() for section in sections]
    resolved = all(len(known) == len(list(section.items())) for known, section in zip(amounts, sections, strict=True))
    kind = str(item["type"].text())
    if kind == "Container":
        limits = maximum | limits
        requests = minimum | limits | requests
    return Limit(kind, minimum, maximum, limits, requests, ratio, resolved, item.ref)


def read_quota(meta: Meta, root: Field) -> Quota:
    spec = root["spec"]
    scopes = [Requirement(scope.text(), "Exists", (), scope.ref) for scope in spec["scopes"]]
    scopes += [
        Requirement(item["scopeName"].text(), item["operator"].text(), item["values"].texts(), item.ref)
        for item in spec["scopeSelector"]["matchExpressions"]
    ]
    return Quota(meta, spec["hard"].resources(), tuple(scopes))
