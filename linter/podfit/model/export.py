"""One side of a cluster, as `podfit export` writes it for another repository to check against."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from podfit.model.doubts import Doubt
from podfit.model.pools import Pool
from podfit.model.settings import Webhook

EXPORT = "podfit/export"
"""The `apiVersion` of the file."""
VERSION = 1


@dataclass(frozen=True, order=True)
class UncheckedFile:
    """Why it went unchecked is only named, since a renderer's message may quote a secret."""

    file: str
    cause: str = ""
    """Such as `helm-missing`. Empty where there is nothing to mend."""
    fails_strict: bool = False


@dataclass(frozen=True)
class Export:
    kind: Literal["Pools", "Workloads"]
    cluster: str
    objects: tuple[object, ...] = ()
    unchecked_namespaces: tuple[str | None, ...] = ()
    """Where files that went unchecked may hold more objects. None stands for every namespace."""
    pools: tuple[Pool, ...] = ()
    gaps: tuple[Doubt, ...] = ()
    """Why there may be more pools. With none, these are all."""
    platform: str | None = None
    kubernetes_version: str | None = None
    admission: Mapping[str, bool] = field(default_factory=dict)
    webhooks: tuple[Webhook, ...] = ()
    unchecked: tuple[UncheckedFile, ...] = ()
    """The files that may hold more of this side."""
