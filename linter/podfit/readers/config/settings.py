"""A configuration file to `Settings`."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from podfit.model.reporting.findings import Severity
from podfit.model.reporting.wording import did_you_mean
from podfit.model.settings import DEFAULT_CLUSTER, Settings, UsageError, Waiver
from podfit.readers.config.clusters import read_clusters
from podfit.readers.config.files import read_checked
from podfit.readers.config.mistakes import Mistakes
from podfit.readers.config.paths import policy_files
from podfit.readers.config.reading import Reading, entries, stated
from podfit.readers.fields import Field
from podfit.sources.files import disk
from podfit.sources.files.workspace import Workspace
from podfit.sources.schemas import load_schema


def read_config(path: Path, cwd: Path) -> Settings:
    workspace = Workspace(cwd, path.parent)
    name = workspace.name(path)
    if not disk.lexists(path):
        raise UsageError(f"the configuration file {name} does not exist")
    reading = Reading(path.parent, Mistakes("the configuration"))
    top = read_checked(path, name, load_schema("config"), reading.mistakes)
    levels = list(entries(top["rules"]))
    cluster_names = list(top["clusters"].value or ()) + [name for name, _ in entries(top["clusters"])]
    policies = [policy for policy in (*top["policies"], *_filed_policies(top, workspace, reading)) if policy]
    reading.check_unique(policy["id"] for policy in policies)
    settings = Settings(
        root=path.parent,
        file=name,
        exclude=top["exclude"].strings(),
        levels={rule: Severity[(level.value or "off").upper()] for rule, level in levels},
        waivers=tuple(_waiver(waiver, cluster_names or [DEFAULT_CLUSTER], reading) for waiver in top["ignore"]),
        clusters=read_clusters(top, reading),
        kinds=tuple(kind.value for kind in top["kinds"]),
        policies=tuple(map(stated, policies)),
        strict=bool(top["strict"].value),
        baseline=path.parent / top["baseline"].value if top["baseline"] else None,
        rule_refs=(
            *((rule, level.ref) for rule, level in levels),
            *((waiver["rule"].value, waiver["rule"].ref) for waiver in top["ignore"]),
        ),
    )
    reading.mistakes.raise_any()
    return settings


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
