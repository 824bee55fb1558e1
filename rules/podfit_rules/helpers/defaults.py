"""Defaults that a LimitRange or a policy engine may supply, though podfit cannot be sure that it applies."""

from typing import Literal

from podfit.api import Graph, ResourceMutator, Workload


def may_get_default(graph: Graph, item: Workload, section: Literal["requests", "limits"], resource: str) -> bool:
    limits = (limit for limit_range, _ in graph.directory.limit_ranges(item.meta) for limit in limit_range.limits)
    return bool(graph.cluster.all(ResourceMutator)) or any(
        resource in (limit.default_limits if section == "limits" else limit.default_requests) or not limit.resolved
        for limit in limits
    )
