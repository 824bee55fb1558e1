"""What a pod takes of a node. Shares no code with podfit."""

import math
import re
from collections import Counter
from fractions import Fraction

from tests.conformance.manifests import of_kind, template_of

SUFFIXES = {"": 1, "m": Fraction(1, 1000), "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "G": 10**9}


def amounts(quantities):
    """In thousandths."""
    parts = {name: re.fullmatch(r"(.*\d)(\D*)", text).groups() for name, text in quantities.items()}
    return {name: math.ceil(Fraction(number) * SUFFIXES[suffix] * 1000) for name, (number, suffix) in parts.items()}


def requests_of(workload, objects):
    pod = template_of(workload)["spec"]
    running, peak, stated = Counter(), Counter(), set()
    for container in (*pod.get("initContainers", []), *pod["containers"]):
        resources = container.get("resources", {})
        asked = amounts(resources.get("limits", {}) | resources.get("requests", {}))
        stated |= set(asked)
        peak |= running + Counter(asked)
        if container in pod["containers"] or container.get("restartPolicy") == "Always":
            running += Counter(asked)
    own = pod.get("resources", {})
    unstated = {name: limit for name, limit in own.get("limits", {}).items() if name not in stated}
    total = Counter(dict(peak) | amounts(unstated | own.get("requests", {}) | {"pods": "1"}))
    for runtime in of_kind(objects, "RuntimeClass"):
        if runtime["metadata"]["name"] == pod.get("runtimeClassName"):
            total += Counter(amounts(runtime.get("overhead", {}).get("podFixed", {})))
    return +total


def ports_collide(one, other):
    return any(
        ours[:2] == theirs[:2] and (ours[2] == theirs[2] or "0.0.0.0" in (ours[2], theirs[2]))
        for ours in _host_ports(one)
        for theirs in _host_ports(other)
    )


def _host_ports(workload):
    pod = template_of(workload)["spec"]
    sidecars = [item for item in pod.get("initContainers", []) if item.get("restartPolicy") == "Always"]
    return [
        (number, port.get("protocol", "TCP"), port.get("hostIP", "0.0.0.0"))
        for container in (*sidecars, *pod["containers"])
        for port in container.get("ports", [])
        if (number := port.get("hostPort") or (pod.get("hostNetwork") and port["containerPort"]))
    ]
