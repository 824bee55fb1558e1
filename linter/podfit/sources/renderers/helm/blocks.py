"""The blocks of a release's values that place pods, and those that are misplaced by their shape alone."""

import re
from collections.abc import Iterator
from typing import Any

from podfit.model.location import KeyPath, dotted
from podfit.model.reporting.findings import Finding
from podfit.model.verdict import Unknown
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, descendants, mapping_at, members, written_at

_BLOCK = re.compile(
    r"nodeselectors?|tolerations?|(?:node|pod|podanti)?affinity|topologyspreadconstraints?|resources"
    r"|poddisruptionbudget|pdb"
)
SWITCHES = ("enabled", "install", "deploy")


def plain_key(key: object) -> str:
    return re.sub(r"[-_]", "", str(key)).lower()


def leaves(data: Any) -> Iterator[tuple[str, str]]:
    """Each known scalar, with its key."""
    for path, value in descendants(data):
        if isinstance(value, str | int | float) and value != "":
            yield str(path[-1]) if isinstance(path[-1], str) else "", written_at(value)


def is_switched_off(values: Any, path: KeyPath) -> bool:
    return any(at(values, *path[:depth], switch) is False for depth in range(len(path) + 1) for switch in SWITCHES)


def blocks_in(data: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The outermost ones that state something."""
    for key, value in members(data):
        if not _BLOCK.fullmatch(name := plain_key(key)):
            yield from blocks_in(value, (*path, key))
        elif name != "resources" or mapping_at(value).keys() & {"requests", "limits"}:
            is_settled = not any(isinstance(each, Unknown) for _, each in descendants(value))
            is_on = at(value, "create") is not False
            if is_settled and is_on and any(each not in (*SWITCHES, "create") for each, _ in leaves(value)):
                yield (*path, key)


def misplaced(values: Layer, release: str, scope: KeyPath = ()) -> Iterator[Finding]:
    """For a chart that is not downloaded: shapes that no chart takes."""
    for path, value in descendants(at(values.data, *scope), scope):
        key, parent = path[-1], plain_key(path[-2]) if len(path) > 1 else ""
        is_affinity = isinstance(value, dict) and any("DuringScheduling" in str(each) for each in value)
        if key in ("podAffinity", "podAntiAffinity") and is_affinity and "affinity" not in parent:
            advice = "Put it under `affinity`, unless the chart's values.yaml has this key."
        elif parent == "affinity" and "DuringScheduling" in str(key) and value:
            advice = "Put it under `nodeAffinity`, `podAffinity` or `podAntiAffinity`."
        elif key in ("nodeSelector", "tolerations", "affinity") and parent in ("resources", "nodeselector") and value:
            advice = f"Move it out of `{path[-2]}`; check the indentation."
        else:
            continue
        if not is_switched_off(values.data, path):
            message = f"{dotted(path)} in the values of {release} is in the wrong place, so it reaches no pod"
            yield Finding(message, values.ref.child(*path), advice=advice, key=f"{release} {dotted(path)}")
