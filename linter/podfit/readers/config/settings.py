"""A configuration file to `Settings`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from podfit.model.reporting.findings import Severity
from podfit.model.reporting.wording import did_you_mean
from podfit.model.settings import DEFAULT_CLUSTER, Settings, Stated, UsageError, Waiver
from podfit.readers.config.clusters import read_clusters
from podfit.readers.config.extended import extended_files
from podfit.readers.config.files import read_checked
from podfit.readers.config.mistakes import Mistakes
from podfit.readers.config.paths import policy_files
from podfit.readers.config.reading import Reading, entries, stated
from podfit.readers.fields import Field
from podfit.sources.files import disk
from podfit.sources.files.workspace import Workspace
from podfit.sources.remote.store import Store
from podfit.sources.schemas import load_schema

Row = Mapping[str, Any]


def read_config(path: Path, cwd: Path, store: Store) -> Settings:
    workspace = Workspace(cwd, path.parent, store=store)
    name = workspace.name(path)
    if not disk.lexists(path):
        raise UsageError(f"the configuration file {name} does not exist")
    reading = Reading(path.parent, Mistakes("the configuration"))
    top = read_checked(path, name, load_schema("config"), reading.mistakes)
    extended = list(extended_files(top["extends"], workspace, reading))
    levels = [level for each in (*extended, top) for level in entries(each["rules"])]
    cluster_names = list(top["clusters"].value or ()) + [name for name, _ in entries(top["clusters"])]
    policies = [policy for policy in (*top["policies"], *_filed_policies(top, workspace, reading)) if policy]
    reading.check_unique(policy["id"] for policy in policies)
    inherited = _inherited(extended, [*policies], top, reading)
    rows = {key: tuple(row.value for each in reversed(extended) for row in each[key]) for key in ("kinds", "poolKinds")}
    settings = Settings(
        root=path.parent,
        file=name,
        exclude=top["exclude"].strings(),
        levels={rule: Severity[(level.value or "off").upper()] for rule, level in levels},
        waivers=tuple(_waiver(waiver, cluster_names or [DEFAULT_CLUSTER], reading) for waiver in top["ignore"]),
        clusters=tuple(
            replace(each, pool_kinds=_own_first(each.pool_kinds, rows["poolKinds"]))
            for each in read_clusters(top, reading)
        ),
        kinds=_own_first(tuple(kind.value for kind in top["kinds"]), rows["kinds"]),
        policies=(*inherited, *map(stated, policies)),
        strict=bool(top["strict"].value),
        baseline=path.parent / top["baseline"].value if top["baseline"] else None,
        rule_refs=(
            *((rule, level.ref) for rule, level in levels),
            *((waiver["rule"].value, waiver["rule"].ref) for waiver in top["ignore"]),
        ),
    )
    reading.mistakes.raise_any()
    return settings


def _own_first(own: tuple[Row, ...], inherited: tuple[Row, ...]) -> tuple[Row, ...]:
    """A row of the repository's own replaces those for the same thing."""

    def subject(row: Row) -> str:
        return repr([row.get(key) for key in ("kind", "group", "resource", "module")])

    return (*own, *(row for row in inherited if subject(row) not in map(subject, own)))


def _inherited(extended: Sequence[Field], own: Sequence[Field], top: Field, reading: Reading) -> list[Stated]:
    """The extended files' policies that no later one replaces. Nothing may replace, lower or waive an enforced one."""
    kept: dict[str, Field] = {}
    for policy in (*(policy for each in extended for policy in each["policies"] if policy), *own):
        if (earlier := kept.get(policy["id"].value)) and earlier["enforced"].value:
            reading.mistakes.add(
                policy["id"].ref, f"{earlier.ref.origin.file} enforces this policy, so it cannot be replaced"
            )
        kept[policy["id"].value] = policy
    for name, policy in ((name, policy) for name, policy in kept.items() if policy["enforced"].value):
        least = Severity[(policy["severity"].value or "error").upper()]
        levels = (level for each in (*extended, top) for rule, level in entries(each["rules"]) if rule == name)
        lowered = (level for level in levels if Severity[(level.value or "off").upper()] < least)
        for field in (*lowered, *(each["rule"] for each in top["ignore"] if each["rule"].value == name)):
            reading.mistakes.add(
                field.ref, f"{policy.ref.origin.file} enforces {name}, so it cannot be lowered or waived"
            )
    return [stated(policy, examples={}) for policy in kept.values() if not any(policy is each for each in own)]


def _waiver(waiver: Field, clusters: list[str], reading: Reading) -> Waiver:
    cluster, until = waiver["cluster"], None
    if cluster and cluster.value not in clusters:
        reading.mistakes.add(cluster.ref, f"no cluster is named {cluster.value}{did_you_mean(cluster.value, clusters)}")
    try:
        until = date.fromisoformat(waiver["until"].value) if waiver["until"] else None
    except ValueError:
        reading.mistakes.add(waiver["until"].ref, f"there is no such day as {waiver['until'].value}")
    return Waiver(
        rule=waiver["rule"].value,
        reason=waiver["reason"].value,
        object=waiver["object"].value,
        cluster=cluster.value,
        file=waiver["file"].value,
        until=until,
        ref=waiver.ref,
    )


def _filed_policies(top: Field, workspace: Workspace, reading: Reading) -> Iterator[Field]:
    definitions = load_schema("config")["$defs"]
    schema = {"$ref": "#/$defs/policyFile", "$defs": definitions}
    files = (path for pattern in top["policyFiles"] if pattern for path in policy_files(pattern, reading))
    for path in dict.fromkeys(files):
        yield from read_checked(path, workspace.name(path), schema, reading.mistakes)["policies"]
