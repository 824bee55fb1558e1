"""Reads a pool's surge settings and image. Every format spells them with the same words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from podfit.model.grouping import grouped
from podfit.model.pools import Pool, Upgrade
from podfit.sources.documents import Document
from podfit.sources.renderers.shapes import at, descendants

_IMAGE = re.compile(r"ami(?:id|type|family|releaseversion)?|releaseversion|imagetype|ossku|nodeimageversion")
_AMOUNT = re.compile(r"[0-9]{1,6}%?")


def with_upgrades(pools: Sequence[Pool], documents: Sequence[Document]) -> list[Pool]:
    if all(pool.is_node for pool in pools):
        return list(pools)
    by_origin = grouped(documents, lambda each: each.ref.origin)
    classes = {
        (each.kind, str(at(each.data, "metadata", "name"))): each for each in documents if "NodeClass" in each.kind
    }

    def upgrade_of(pool: Pool) -> Upgrade:
        if pool.karpenter:
            named = pool.karpenter.node_class
            found = classes.get((named.kind, named.name)) if named else None
            return Upgrade(image=str(at(found.data, "spec", "amiSelectorTerms") or "") if found else "")
        origin, path = pool.meta.ref
        holder = next((each for each in by_origin.get(origin, ()) if path[: len(each.ref.path)] == each.ref.path), None)
        return _read(at(holder.data, *path[len(holder.ref.path) :])) if holder else Upgrade()

    return [pool if pool.is_node else replace(pool, upgrade=upgrade_of(pool)) for pool in pools]


def _read(data: Any) -> Upgrade:
    scalars = ((path, value) for path, value in descendants(data) if isinstance(value, str | int))
    stated = {str(path[-1]).lower().replace("_", ""): str(value) for path, value in scalars if "labels" not in path}
    surge = "0" if stated.get("updatestrategy") == "MINIMAL" else stated.get("maxsurge", "")
    share = stated.get("maxunavailablepercentage", "0")
    unavailable = f"{share}%" if share != "0" else stated.get("maxunavailable", "")
    return Upgrade(
        surge if _AMOUNT.fullmatch(surge) else "",
        unavailable if _AMOUNT.fullmatch(unavailable) else "",
        is_forced=stated.get("forceupdateversion", "").lower() == "true",
        image=" ".join(value for name, value in sorted(stated.items()) if _IMAGE.fullmatch(name)),
    )
