"""The inventory, as `podfit pools` shows it. `schemas/pools-output.json` describes the JSON."""

from collections.abc import Iterator, Sequence

from podfit.model.cluster import Cluster
from podfit.model.labels.keys import NODE_NAME
from podfit.model.labels.taints import Taint
from podfit.model.machines import Machine
from podfit.model.pools import Label, Pool, Unread
from podfit.model.quantity import CPU, MEMORY, STANDARD_RESOURCES, Resources, format_quantity
from podfit.model.reporting.wording import counted, listed
from podfit.report.escaping import for_markdown, for_terminal, to_json
from podfit.report.layout import aligned
from podfit.report.pool_facts import (
    TYPES_SHOWN,
    is_sized,
    label_text,
    label_values,
    size_text,
    stated_labels,
    types_text,
)

FORMATS = ("text", "json", "markdown")

_Rows = list[list[str]]


def render(clusters: Sequence[Cluster], format: str) -> str:
    if format == "json":
        return to_json({"version": 1, "clusters": [_cluster_data(cluster) for cluster in clusters]})
    if format == "markdown":
        lines = ["# Node pools", "", "Written by `podfit pools --format markdown`. Edit the definitions, not this."]
        lines += (line for cluster in clusters for line in _markdown(cluster))
    else:
        lines = [for_terminal(line).rstrip() for cluster in clusters for line in ("", *_text(cluster))][1:]
    return "\n".join(lines) + "\n"


def _text(cluster: Cluster) -> Iterator[str]:
    yield f"cluster {cluster.name}: {_headline(cluster)}"
    yield from (f"  {note}" for note in _notes(cluster))
    summary = [(pool.name, size_text(pool), types_text(pool), _taints(pool) or "-") for pool in cluster.inventory.pools]
    yield from ("", *aligned([("pool", "size", "machines", "taints"), *summary])) if summary else ()
    for pool in cluster.inventory.pools:
        span = pool.ref.span()
        yield ""
        yield f"{pool}  ({pool.meta.kind}, {span.file}:{span.line})"
        labels = stated_labels(pool)
        facts = {
            **{name: [value] for name, value in _facts(pool)},
            "labels": [label_text(key, label) for key, label in labels if not label.added_by] or ["none"],
            "added": [label_text(key, label) for key, label in labels if label.added_by],
            "taints": [f"{taint}  {_taint_note(taint)}" for taint in pool.taints] or ["none"],
            "nodes": [f"{node.name}  {_taints(node)}" for node in pool.nodes],
        }
        for name, values in facts.items():
            yield from (f"  {'' if index else name:<10}{value}" for index, value in enumerate(values))
        for rows in _capacity_tables(pool):
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            yield ""
            for first, *cells in rows:
                yield "  ".join(["", first.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _markdown(cluster: Cluster) -> Iterator[str]:
    """No line numbers, so that the committed page changes only when a pool does."""
    pools = cluster.inventory.pools
    yield from ("", f"## Cluster {for_markdown(cluster.name)}", "", f"{for_markdown(_headline(cluster))}.")
    if notes := list(_notes(cluster)):
        yield from ("", *(f"- {for_markdown(note)}" for note in notes))
    yield from _table(
        ["Pool", "Size", "Machines", "Taints", "Purpose"],
        [[pool.name, size_text(pool), types_text(pool), _taints(pool), pool.purpose] for pool in pools],
    )
    for pool in pools:
        yield from ("", f"### {for_markdown(pool.name)}", "")
        for name, value in (("definition", f"{pool.meta.kind} in {pool.ref.origin.file}"), *_facts(pool)):
            yield f"- {name.capitalize()}: {for_markdown(value)}"
        labels = [[key, label_values(label), label.added_by] for key, label in stated_labels(pool)]
        yield from _table(["Label", "Value", "Added by"], labels)
        taints = [[str(taint), taint.purpose, taint.added_by] for taint in pool.taints]
        yield from _table(["Taint", "Purpose", "Added by"], taints)
        nodes = [[node.name, _taints(node)] for node in pool.nodes]
        yield from _table(["Node", "Taints"], nodes)
        for head, *rows in _capacity_tables(pool):
            yield from _table(head, rows, align="--:")


def _table(head: list[str], rows: _Rows, align: str = "---") -> Iterator[str]:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(for_markdown, cells))} |"

    if rows:
        yield from ("", line(head), f"| --- |{f' {align} |' * (len(head) - 1)}", *map(line, rows))


def _headline(cluster: Cluster) -> str:
    inventory = cluster.inventory
    platform = f", platform {inventory.platform}" if inventory.platform else ""
    return f"{counted(len(inventory.pools), 'pool')}{platform}, inventory {inventory.completeness}"


def _notes(cluster: Cluster) -> Iterator[str]:
    yield from (f"There may be more pools: {gap}." for gap in cluster.inventory.gaps)
    if signs := cluster.inventory.several_clusters:
        yield f"This looks like several clusters: {'; '.join(signs)}. Run `podfit init` to tell them apart."


def _facts(pool: Pool) -> Iterator[tuple[str, str]]:
    if pool.purpose:
        yield "purpose", " ".join(pool.purpose.split())
    yield "size", size_text(pool)
    yield "zones", ", ".join(pool.zones or ()) or ("none" if pool.zones == () else "unknown")
    yield "machines", types_text(pool)
    if pool.capacity_types:
        yield "bought as", listed(sorted(pool.capacity_types), joiner="or")
    if pool.karpenter and pool.karpenter.weight:
        yield "weight", str(pool.karpenter.weight)
    if pool.karpenter and pool.karpenter.startup_taints:
        yield "at boot", ", ".join(map(str, pool.karpenter.startup_taints))
    if pool.kubernetes_version:
        yield "version", str(pool.kubernetes_version)
    if pool.unread:
        yield "not read", "; ".join(f"{item.name} (may change {listed(_fact_names(item), 9)})" for item in pool.unread)


def _fact_names(unread: Unread) -> list[str]:
    return [str(fact.name).lower().replace("_", " ") for fact in unread.facts]


def _taints(pool: Pool) -> str:
    return ", ".join(map(str, pool.taints))


def _taint_note(taint: Taint) -> str:
    notes = filter(None, (" ".join(taint.purpose.split()), taint.added_by and f"added by {taint.added_by}"))
    return "".join(f"({note})" for note in ["; ".join(notes)] if note)


def _shown_machines(pool: Pool) -> list[tuple[str, Machine]]:
    """Its types, then one Node of each type that was measured."""

    def ends(machines: list[Machine]) -> list[tuple[str, Machine]]:
        machines.sort(key=lambda each: (each.capacity.get(CPU, 0), each.capacity.get(MEMORY, 0), each.name))
        if len(machines) <= TYPES_SHOWN:
            return [(machine.name or "one node", machine) for machine in machines]
        return [(f"smallest: {machines[0].name}", machines[0]), (f"largest: {machines[-1].name}", machines[-1])]

    measured = {machine.name: machine for node in pool.nodes for machine in node.machines.types if machine.measured}
    return ends(list(filter(is_sized, pool.machines.types))) + ends(list(measured.values()))


def _capacity_tables(pool: Pool) -> Iterator[_Rows]:
    for title, machine in _shown_machines(pool):
        present = [name for name, amount in machine.capacity.items() if amount]
        names = [name for name in STANDARD_RESOURCES if name in present]
        names += sorted(set(present) - set(names))
        steps = [
            ("capacity", machine.capacity),
            *((f"less {step}", amounts) for step, amounts in machine.deductions),
            ("allocatable" if machine.measured else "allocatable (estimate)", machine.allocatable),
        ]
        cells = ([step, *(quantities(amounts).get(name, "") for name in names)] for step, amounts in steps)
        yield [[title, *names], *cells]


def quantities(resources: Resources) -> dict[str, str]:
    return {name: format_quantity(name, amount) for name, amount in sorted(resources.items())}


def _cluster_data(cluster: Cluster) -> dict[str, object]:
    return {
        "name": cluster.name,
        "platform": cluster.inventory.platform,
        "inventory": cluster.inventory.completeness,
        "gaps": cluster.inventory.gaps,
        "severalClusters": cluster.inventory.several_clusters,
        "pools": [_pool_data(pool) for pool in cluster.inventory.pools],
    }


def _pool_data(pool: Pool) -> dict[str, object]:
    span, size = pool.ref.span(), pool.size
    return {
        "name": pool.name,
        "kind": pool.meta.kind,
        "file": span.file,
        "line": span.line,
        "purpose": pool.purpose or None,
        "labels": {key: _label_data(label) for key, label in sorted(pool.labels.items()) if key != NODE_NAME},
        "taints": [_taint_data(taint) for taint in pool.taints],
        "size": {"min": size.minimum, "max": size.maximum, "desired": size.desired, "known": size.known},
        "limits": quantities(pool.karpenter.limits) if pool.karpenter else {},
        "zones": pool.zones,
        "capacityTypes": sorted(pool.capacity_types),
        "machineTypes": sorted({machine.name for machine in pool.machines.types} - {""}),
        "machines": [_machine_data(machine) for _, machine in _shown_machines(pool)],
        "nodes": [{"name": node.name, "taints": [_taint_data(taint) for taint in node.taints]} for node in pool.nodes],
        "kubernetesVersion": pool.kubernetes_version and str(pool.kubernetes_version),
        "unread": [{"field": unread.name, "unknown": _fact_names(unread)} for unread in pool.unread],
    }


def _label_data(label: Label) -> dict[str, object]:
    values = label.values
    return {
        "values": None if values.complement else sorted(values.values),
        "text": label_values(label),
        "optional": values.absent,
        "known": label.known,
        "addedBy": label.added_by or None,
    }


def _taint_data(taint: Taint) -> dict[str, object]:
    parts = {"key": taint.key, "value": taint.value, "effect": taint.effect}
    known = {name: part if isinstance(part, str) else None for name, part in parts.items()}
    return {**known, "purpose": taint.purpose or None, "addedBy": taint.added_by or None}


def _machine_data(machine: Machine) -> dict[str, object]:
    return {
        "type": machine.name or None,
        "capacity": quantities(machine.capacity),
        "reservations": [{"name": step, "resources": quantities(amounts)} for step, amounts in machine.deductions],
        "allocatable": quantities(machine.allocatable),
        "measured": machine.measured,
    }
