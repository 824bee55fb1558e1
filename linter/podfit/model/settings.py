"""`.podfit.yaml`, once read and validated."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from podfit.model.doubts import Doubt
from podfit.model.frozen import FrozenFields
from podfit.model.labels.selectors import LabelSelector, Requirement
from podfit.model.labels.taints import Toleration
from podfit.model.location import NOWHERE, Ref, Span
from podfit.model.quantity import Resources
from podfit.model.reporting.findings import Severity

DEFAULT_CLUSTER = "default"
UNASSIGNED = "unassigned"


class UsageError(Exception):
    """podfit could not run as asked. The message is for the user, and the exit code is 2."""


@dataclass(frozen=True)
class Stated:
    """A part of the configuration that another module reads: its validated data, and where that is written."""

    data: Mapping[str, object]
    ref: Ref


@dataclass(frozen=True)
class Waiver:
    rule: str
    reason: str
    object: str | None = None
    """`Kind/namespace/name` or `Kind/name`, with `*` as a wildcard. None covers every object."""
    cluster: str | None = None
    file: str | None = None
    """A gitignore-style pattern, for findings about a file."""
    until: date | None = None
    ref: Ref = NOWHERE


@dataclass(frozen=True)
class Webhook(FrozenFields):
    """What a mutating admission webhook adds to the pods that it selects."""

    name: str
    namespaces: tuple[str, ...] = ()
    """Empty covers all."""
    namespace_selector: LabelSelector | None = None
    selector: LabelSelector | None = None
    tolerations: tuple[Toleration, ...] = ()
    node_selector: tuple[Requirement, ...] = ()
    sidecar_requests: Resources = field(default_factory=dict)
    ref: Ref = NOWHERE


@dataclass(frozen=True)
class ClusterSettings(FrozenFields):
    """One cluster's settings, with the top-level defaults already applied."""

    name: str = DEFAULT_CLUSTER
    paths: tuple[Path, ...] = ()
    """Absolute. Empty where no clusters are configured."""
    platform: str | None = None
    inventory: str | None = None
    admission: Mapping[str, bool] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    pools: tuple[Stated, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    drills: tuple[Stated, ...] = ()
    helm_values: Mapping[Path, tuple[Path, ...]] = field(default_factory=dict)
    """For a local chart's folder, the values files that this cluster renders it with."""
    var_files: tuple[Path, ...] = ()
    """Terraform variable files, beyond those that Terraform loads by itself."""
    taint_purposes: Mapping[str, str] = field(default_factory=dict)
    """By `key` or `key=value`."""
    kubernetes_version: str | None = None
    """Such as `1.31`, for where no pool states it."""
    chart_folders: tuple[Path, ...] = ()
    """Folders of pulled charts, packed or not."""
    helmfile_environment: str | None = None
    workspace: str | None = None
    """What `terraform.workspace` is."""
    terraform_cluster: str | None = None
    """Which of a root module's clusters it is, if its own name does not say."""
    render: Stated | None = None
    """Its `command` is a list of arguments, and its `folder` is where that runs. It prints manifests."""
    guessed: bool = False
    """`podfit init` paired these workloads with these pools, and nobody has confirmed it."""
    globbed: frozenset[Path] = frozenset()
    """The paths that a glob matched. Nobody named these, so they are read as if they were found in a folder."""
    unread_paths: tuple[Doubt, ...] = ()
    """Those that the configuration lists, but that are gone or lie outside the repository."""
    in_part: bool = False
    """This run reads only some of the cluster's paths, so a name that it lacks may be in the others."""
    neighbours: frozenset[str] = frozenset()
    """The names of the other configured clusters."""
    pool_kinds: tuple[Mapping[str, Any], ...] = ()
    """Rows in the format of `sources/pool_kinds.yaml`."""

    @property
    def is_unassigned(self) -> bool:
        """It holds what may belong to any of the other clusters."""
        return self.name.startswith(UNASSIGNED) and bool(self.neighbours)

    def names_another(self, file: str) -> bool:
        """Whether a path, such as `values-staging.yaml`, has the name of another cluster and not of this one."""

        def has(name: str) -> bool:
            return re.search(rf"(?<![a-z0-9]){re.escape(name.lower())}(?![a-z0-9])", file.lower()) is not None

        return not (has(self.name) or self.is_unassigned) and any(map(has, self.neighbours))


@dataclass(frozen=True)
class Settings:
    root: Path
    """The folder that the configuration's paths and patterns start from."""
    file: str | None = None
    exclude: tuple[str, ...] = ()
    levels: Mapping[str, Severity] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()
    clusters: tuple[ClusterSettings, ...] = (ClusterSettings(),)
    kinds: tuple[Mapping[str, object], ...] = ()
    """Rows in the format of the operator table, which `readers.operators` reads."""
    policies: tuple[Stated, ...] = ()
    """Those in the configuration itself, then those in `policyFiles`."""
    strict: bool = False
    baseline: Path | None = None
    rule_refs: tuple[tuple[str, Ref], ...] = ()
    """Every mention of a rule id, to be checked once the rule packs are loaded."""
    unheeded: frozenset[Span] = frozenset()
    """The places of annotations that waive nothing, for seeing what a change would be told without them."""
