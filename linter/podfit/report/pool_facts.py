"""A pool's size, machines and labels, in words."""

from podfit.model.labels.keys import HOSTNAME, INSTANCE_TYPE, NODE_NAME, ZONE
from podfit.model.machines import Machine
from podfit.model.pools import Label, Pool
from podfit.model.quantity import CPU, MEMORY, format_resources
from podfit.model.reporting.wording import counted

TYPES_SHOWN = 4
"""A pool with more is shown by its smallest and its largest."""


def size_text(pool: Pool) -> str:
    size, limits = pool.size, format_resources(pool.karpenter.limits) if pool.karpenter else ""
    if size.maximum is not None:
        nodes = ("" if size.minimum == size.maximum else f"{size.minimum} to ") + counted(size.maximum, "node")
        return f"{nodes}, up to {limits}" if limits else nodes
    bound = f"up to {limits}" if limits else "no maximum" if size.known else "maximum unknown"
    return f"from {counted(size.minimum, 'node')}, {bound}" if size.minimum else bound


def types_text(pool: Pool) -> str:
    types = pool.machines.types
    if not types:
        return "no known type meets its requirements"
    if len(types) > TYPES_SHOWN:
        return counted(len(types), "type")
    return ", ".join(
        f"{machine.name} (size unknown)" if machine.name and not is_sized(machine) else machine.name or "type unknown"
        for machine in types
    )


def is_sized(machine: Machine) -> bool:
    return CPU in machine.allocatable or MEMORY in machine.allocatable


def stated_labels(pool: Pool) -> list[tuple[str, Label]]:
    """Without those that only say that a node has a name, a zone or a type."""
    return sorted(
        (key, label)
        for key, label in pool.labels.items()
        if key != NODE_NAME
        and (label.known or label.ref.origin.file)
        and not (label.added_by and (key in (HOSTNAME, ZONE, INSTANCE_TYPE) or label.values.complement))
    )


def label_values(label: Label) -> str:
    if label.known:
        return str(label.values)
    return "unknown" if label.values.complement else f"unknown ({label.values})"


def label_text(key: str, label: Label) -> str:
    single = label.values.single
    return f"{key}: {label_values(label)}" if single is None else f"{key}={single}"
