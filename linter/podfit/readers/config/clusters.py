"""The settings that stand at the top level, as defaults, or inside a cluster."""

from dataclasses import replace
from typing import Any

from podfit.model.settings import DEFAULT_CLUSTER, ClusterSettings, Stated, Webhook
from podfit.readers.config.paths import ListedPaths
from podfit.readers.config.reading import Reading, as_written, entries, stated
from podfit.readers.fields import Field
from podfit.readers.selectors import read_inline, read_selector, read_tolerations

_OWN = ("name", "paths", "guessed", "globbed")
"""What a cluster never takes from the top level."""


def read_clusters(top: Field, reading: Reading) -> tuple[ClusterSettings, ...]:
    defaults = _own_settings(DEFAULT_CLUSTER, top, reading)
    named = (_own_settings(name, cluster, reading) for name, cluster in entries(top["clusters"]))
    names = frozenset(name for name, _ in entries(top["clusters"]))
    return tuple(replace(_merged(defaults, each), neighbours=names - {each.name}) for each in named) or (defaults,)


def _merged(defaults: ClusterSettings, own: ClusterSettings) -> ClusterSettings:
    """Lists add up, mappings merge, and a pool or a single value replaces the default."""
    merged = {name: _over(default, vars(own)[name]) for name, default in vars(defaults).items() if name not in _OWN}
    merged["pools"] = tuple({pool.data.get("name", at): pool for at, pool in enumerate(merged["pools"])}.values())
    return replace(own, **merged)


def _over(default: Any, own: Any) -> Any:
    return default + own if isinstance(own, tuple) else {**default, **own} if isinstance(own, dict) else own or default


def _own_settings(name: str, section: Field, reading: Reading) -> ClusterSettings:
    for named in ("pools", "drills"):
        reading.check_unique(item["name"] for item in section[named])
    listed = ListedPaths(reading.root)
    return ClusterSettings(
        name=name,
        paths=listed.matching(section["paths"]),
        platform=section["platform"].value,
        inventory=section["inventory"].value,
        admission={plugin: on.value for plugin, on in entries(section["admission"])},
        variables={variable: as_written(value) for variable, value in entries(section["variables"])},
        pools=tuple(_pool(pool, reading) for pool in section["pools"] if pool),
        webhooks=tuple(_webhook(webhook, reading) for webhook in section["webhooks"]),
        drills=tuple(_drill(drill) for drill in section["drills"] if drill),
        helm_values={
            listed.one(files, chart): listed.existing(files) for chart, files in entries(section["helmValues"])
        },
        var_files=listed.existing(section["varFiles"]),
        taint_purposes={taint: purpose.value for taint, purpose in entries(section["taintPurposes"])},
        kubernetes_version=as_written(section["kubernetesVersion"]) if section["kubernetesVersion"] else None,
        chart_folders=listed.existing(section["chartFolders"]),
        helmfile_environment=section["helmfileEnvironment"].value,
        workspace=section["workspace"].value,
        terraform_cluster=section["terraformCluster"].value,
        render=_render(section["render"], reading) if section["render"] else None,
        pool_kinds=tuple(row.value for row in section["poolKinds"]),
        guessed=bool(section["guessed"].value),
        globbed=frozenset(listed.globbed),
        unread_paths=tuple(listed.unread),
    )


def _render(command: Field, reading: Reading) -> Stated:
    """A single string is a shell command, as in a CI step."""
    arguments = ("sh", "-c", command.value) if isinstance(command.value, str) else command.strings()
    return Stated({"command": arguments, "folder": reading.root}, command.ref)


def _pool(pool: Field, reading: Reading) -> Stated:
    reading.check_quantities(pool["allocatable"])
    if not (pool["name"] or pool["amends"]):
        reading.mistakes.add(pool.ref, "needs a name, or amends with the name of a pool that a file defines")
    for key in ("name", "taints", "min", "max", "machineTypes", "capacityType") if pool["amends"] else ():
        if pool[key]:
            reading.mistakes.add(pool[key].ref, "cannot go with amends, which adds zones, labels or allocatable")
    least, most = pool["min"].integer(), pool["max"].integer()
    if least is not None and most is not None and least > most:
        reading.mistakes.add(pool["min"].ref, f"{least} is above max, which is {most}")
    return stated(pool)


def _webhook(webhook: Field, reading: Reading) -> Webhook:
    reading.check_quantities(webhook["sidecarRequests"])
    return Webhook(
        name=str(webhook["name"].text()),
        namespaces=webhook["namespaces"].strings(),
        namespace_selector=read_selector(webhook["namespaceSelector"]),
        selector=read_selector(webhook["selector"]),
        tolerations=read_tolerations(webhook["tolerations"]),
        node_selector=read_inline(webhook["nodeSelector"]),
        sidecar_requests=webhook["sidecarRequests"].resources(),
        ref=webhook.ref,
    )


def _drill(drill: Field) -> Stated:
    """Where a single string stands for a list, it is handed on as that list."""
    lists = {"survive": _as_list(drill["survive"])} if drill["survive"] else {}
    return stated(drill, events={name: _as_list(event) for name, event in drill["events"].items()}, **lists)


def _as_list(field: Field) -> object:
    return [field.value] if isinstance(field.value, str) else field.value
