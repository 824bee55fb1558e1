"""The pods that JupyterHub spawns for its users: one for each profile, and each choice that changes where it goes."""

import re
from collections.abc import Iterator
from typing import Any

from podfit.model.location import KeyPath
from podfit.sources.documents import Document
from podfit.sources.renderers.helm.guessing.drafts import REQUIRED, Drafter, put
from podfit.sources.renderers.helm.values import below, derived, merged
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, mapping_at, members, text_at

# KubeSpawner's settings, each with the key under `singleuser` that the chart takes it from.
_SETTINGS = {
    "node_selector": ("nodeSelector",),
    "node_affinity_required": ("extraNodeAffinity", "required"),
    "cpu_guarantee": ("cpu", "guarantee"),
    "cpu_limit": ("cpu", "limit"),
    "mem_guarantee": ("memory", "guarantee"),
    "mem_limit": ("memory", "limit"),
    "extra_resource_guarantees": ("extraResource", "guarantees"),
    "extra_resource_limits": ("extraResource", "limits"),
    "extra_pod_config": ("extraPodConfig",),
}
_USER_TOLERATIONS = [
    {"key": key, "value": "user", "effect": "NoSchedule"}
    for key in ("hub.jupyter.org/dedicated", "hub.jupyter.org_dedicated")
]
_USER_NODES = {"matchExpressions": [{"key": "hub.jupyter.org/node-purpose", "operator": "In", "values": ["user"]}]}


def is_singleuser(path: KeyPath, value: object) -> bool:
    """Bitnami's chart has the same key, but with a pod's ordinary fields."""
    stated = mapping_at(value)
    return path[-1] == "singleuser" and bool(stated) and stated.keys().isdisjoint(("resources", "tolerations"))


def user_pods(drafter: Drafter, path: KeyPath, hub: Layer) -> Iterator[Document]:
    """`hub` is the chart's values, which hold `singleuser`."""
    user = below(hub, "singleuser")
    base = list(_chart_settings(hub))
    profiles = below(user, "profileList")
    variants = [each for index in range(len(list_at(profiles.data))) for each in _variants(below(profiles, index))]
    for name, overrides in variants or [((), [])]:
        anchor = overrides[-1].ref if overrides else user.ref
        yield drafter.pods((*path, *name), anchor, list(_pod_spec(merged([*base, *overrides]))))


def _chart_settings(hub: Layer) -> Iterator[Layer]:
    user, shared = below(hub, "singleuser"), below(hub, "scheduling", "userPods")
    yield derived({"mem_guarantee": "1G"}, user.ref)
    for setting, keys in _SETTINGS.items():
        if keys[-1] in mapping_at(user.data, *keys[:-1]):
            yield put(below(user, *keys), setting)
    common = below(shared, "tolerations")
    lists = (
        common if common.data is not None else derived(_USER_TOLERATIONS, user.ref),
        below(user, "extraTolerations"),
    )
    tolerations = (below(each, index) for each in lists for index in range(len(list_at(each.data))))
    yield from (put(toleration, "tolerations", index) for index, toleration in enumerate(tolerations))
    if (purpose := below(shared, "nodeAffinity", "matchNodePurpose")).data == "require":
        index = len(list_at(user.data, "extraNodeAffinity", "required"))
        yield put(derived(_USER_NODES, purpose.ref), "node_affinity_required", index)
    yield below(hub, "hub", "config", "KubeSpawner")._replace(data=mapping_at(hub.data, "hub", "config", "KubeSpawner"))


def _variants(profile: Layer) -> Iterator[tuple[KeyPath, list[Layer]]]:
    """The profile with its default choices, and then with each other choice in turn."""
    name = _slug(text_at(profile.data, "slug") or text_at(profile.data, "display_name")) or profile.ref.path[-1]
    options = {
        option: {key: below(profile, "profile_options", option, "choices", key) for key in choices}
        for option, stated in members(mapping_at(profile.data, "profile_options"))
        if (choices := mapping_at(stated, "choices"))
    }
    defaults = {
        option: next(
            (each for each in choices.values() if at(each.data, "default") is True), next(iter(choices.values()))
        )
        for option, choices in options.items()
    }
    yield (name,), _overrides(profile, *defaults.values())
    for option, choices in options.items():
        for key, choice in choices.items():
            if choice is not defaults[option] and _overrides(choice):
                yield (name, str(option), str(key)), _overrides(profile, *(defaults | {option: choice}).values())


def _overrides(*holders: Layer) -> list[Layer]:
    """Those that bear on placement."""
    found = (below(holder, "kubespawner_override") for holder in holders)
    return [each for each in found if mapping_at(each.data).keys() & {*_SETTINGS, "tolerations"}]


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _pod_spec(settings: Layer) -> Iterator[Layer]:
    selector = {key: value for key, value in mapping_at(settings.data, "node_selector").items() if value is not None}
    if selector:
        yield Layer(selector, settings.ref.child("node_selector"), ("nodeSelector",))
    if list_at(settings.data, "node_affinity_required"):
        yield put(below(settings, "node_affinity_required"), "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
    yield Layer(list_at(settings.data, "tolerations"), settings.ref.child("tolerations"), ("tolerations",))
    yield put(derived({"name": "notebook"}, settings.ref.child("mem_guarantee")), "containers", 0)
    for section, word in (("requests", "guarantee"), ("limits", "limit")):
        amounts = {"cpu": below(settings, f"cpu_{word}"), "memory": _in_binary_units(below(settings, f"mem_{word}"))}
        extra = below(settings, f"extra_resource_{word}s")
        amounts |= {name: below(extra, name) for name in mapping_at(extra.data)}
        yield from (
            put(each, "containers", 0, "resources", section, name) for name, each in amounts.items() if each.data
        )
    for key in ("nodeSelector", "tolerations", "affinity", "runtimeClassName"):
        if (replaced := below(settings, "extra_pod_config", key)).data:
            yield put(replaced, key)


def _in_binary_units(amount: Layer) -> Layer:
    """JupyterHub's K, M, G and T are powers of 1,024."""
    value: Any = amount.data
    return derived(f"{value}i", amount.ref) if re.fullmatch(r"[0-9.]+[KMGT]", str(value)) else amount
