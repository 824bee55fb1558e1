"""Defaults that a LimitRange may supply, though podfit cannot be sure that it applies."""

from typing import Literal

from podfit.api import Graph, Workload


def may_get_default(graph: Graph, item: Workload, section: Literal["requests", "limits"], resource: str) -> bool:
    limits = (limit for limit_range, _ in graph.directory.limit_ranges(item.meta) for limit in limit_range.limits)
    return any(
        resource in (limit.default_limits if section == "limits" else limit.default_requests) or not limit.resolved
        for limit in limits
    )
