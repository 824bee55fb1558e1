"""Times `kubectl get -o json | podfit check -`, and the same in YAML, for 100 and 1,000 nodes with 30 pods each."""

import io
import json
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from itertools import chain, product
from pathlib import Path

from ruamel.yaml import YAML

from bench.timing import Job, show, time_in_turns

PODS_TO_A_NODE, REPLICAS = 30, 10
FORMS = (("YAML", False), ("JSON", False), ("JSON", True))
"""Each with whether every Node is tainted."""
TAINT = {"key": "dedicated", "value": "apps", "effect": "NoSchedule"}
# Bulk that a live object has, and that bears on nothing.
ENVIRONMENT = [{"name": f"SETTING_{number}", "value": "some value of a usual length"} for number in range(12)]
CONDITIONS = [
    {"type": f"Is{number}", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"} for number in range(5)
]


def _object(version: str, kind: str, name: str, owner: str = "", **rest: object) -> dict:
    """`ITEM`, `APP` and `NODE` are filled in later: writing each object through the YAML library takes minutes."""
    metadata = {
        "name": name,
        "namespace": "apps",
        "uid": f"{kind}-{name}",
        "resourceVersion": "1",
        "labels": {"app": "APP"},
    }
    if owner:
        reference = {"apiVersion": "apps/v1", "kind": owner, "name": "APP", "uid": f"{owner}-APP", "controller": True}
        metadata["ownerReferences"] = [reference]
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **rest}


def _templates(tainted: bool) -> dict[str, dict]:
    resources = {"requests": {"cpu": "100m", "memory": "256Mi"}}
    pod = {"containers": [{"name": "main", "image": "main:1", "env": ENVIRONMENT, "resources": resources}]}
    template = {"metadata": {"labels": {"app": "APP"}}, "spec": pod}
    spec = {"replicas": REPLICAS, "selector": {"matchLabels": {"app": "APP"}}, "template": template}
    node = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": "NODE", "resourceVersion": "1", "labels": {"kubernetes.io/hostname": "NODE"}},
        "spec": {"taints": [TAINT] * tainted},
        "status": {"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"}, "conditions": CONDITIONS},
    }
    status = {"phase": "Running", "conditions": CONDITIONS}
    return {
        "Node": node,
        "Deployment": _object("apps/v1", "Deployment", "APP", spec=spec),
        "ReplicaSet": _object("apps/v1", "ReplicaSet", "APP", "Deployment", spec=spec),
        "Pod": _object("v1", "Pod", "ITEM", "ReplicaSet", spec=pod | {"nodeName": "NODE"}, status=status),
    }


def _as_yaml(item: dict) -> str:
    writer, text = YAML(typ="safe"), io.StringIO()
    writer.default_flow_style = False
    writer.dump([json.loads(json.dumps(item))], text)
    return text.getvalue()


def _as_json(item: dict) -> str:
    return textwrap.indent(json.dumps(item, indent=4, sort_keys=True), " " * 8)


def _items(nodes: int, written: Callable[[dict], str], tainted: bool) -> Iterator[str]:
    texts = {kind: written(item) for kind, item in _templates(tainted).items()}
    yield from (texts["Node"].replace("NODE", f"node-{number}") for number in range(nodes))
    for number in range(nodes * PODS_TO_A_NODE):
        for kind in ("Pod",) if number % REPLICAS else ("Deployment", "ReplicaSet", "Pod"):
            text = texts[kind].replace("APP", f"app-{number // REPLICAS}").replace("ITEM", f"pod-{number}")
            yield text.replace("NODE", f"node-{number % nodes}")


def dump(form: str, nodes: int, tainted: bool) -> Iterator[str]:
    """In pieces, since a child's peak memory is never reported below its parent's."""
    if form == "YAML":
        yield from chain(["apiVersion: v1\nitems:\n"], _items(nodes, _as_yaml, tainted), ["kind: List\n"])
    else:
        yield '{\n    "apiVersion": "v1",\n    "items": ['
        yield from (f"{',' * (number > 0)}\n{item}" for number, item in enumerate(_items(nodes, _as_json, tainted)))
        yield '\n    ],\n    "kind": "List"\n}\n'


def main(folder: Path) -> None:
    (folder / "empty").mkdir()
    jobs = {}
    for number, ((form, tainted), nodes) in enumerate(product(FORMS, (100, 1_000))):
        with open(folder / str(number), "w") as file:
            file.writelines(dump(form, nodes, tainted))
        command = ("sh", "-c", f"cat ../{number} | podfit check -")
        jobs[f"{form}{', every Node tainted' * tainted}, {nodes:,} nodes"] = Job(
            command, folder / "empty", int(tainted)
        )
    times = list(time_in_turns(jobs, 3).items())
    for small, (what, large) in zip(times[::2], times[1::2], strict=True):
        ratio = large.seconds / small[1].seconds
        show(*small)
        show(what, large, f"{ratio:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
