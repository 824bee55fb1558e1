"""Pools of a cluster that no cloud manages: the platform adds nothing, and the kubelet has its own defaults."""

from collections.abc import Iterable, Mapping

from podfit.model.labels.keys import REGION, ZONE
from podfit.model.pools import Label, Pool
from podfit.model.verdict import Text
from podfit.readers.platforms.allocatable import Rules, plain_kubelet
from podfit.readers.platforms.draft import Draft
from podfit.readers.platforms.group import Group

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


def generic_pool(
    group: Group,
    *,
    tool: str = "",
    cloud: str | None = None,
    labels: Mapping[str, Text | Label] | None = None,
    taints: Mapping[str, bool | None] | None = None,
    unknown_keys: Iterable[str] = (REGION, ZONE),
    platform: str | None = "generic",
    rules: Rules = plain_kubelet,
) -> Pool:
    """`labels` and `taints` are what `tool` adds. A `Label` is one whose value no file settles.

    Each taint is a `NoSchedule` key, with whether it is there.
    """
    draft = Draft(group, platform, tool, cloud)
    for key, value in (labels or {}).items():
        if isinstance(value, Label):
            draft.add_one_of(key, value.values)
        else:
            draft.add(key, value)
    for key, present in (taints or {}).items():
        draft.taint_if(present, key)
    draft.unknown_keys += unknown_keys
    return draft.finish(rules)
