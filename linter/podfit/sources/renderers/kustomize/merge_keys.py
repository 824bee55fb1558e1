"""The part of Kubernetes's schema that kustomize needs: which lists a patch merges, and by what key.

Given this, kustomize does not parse the whole schema that it carries, which takes most of a build's time.
"""

import json
from functools import cache
from typing import Any

Schema = dict[str, Any]


def _holding(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _merged(*keys: str, item: Schema | None = None) -> Schema:
    schema = {"type": "array", "items": item or {"type": "object"}, "x-kubernetes-patch-strategy": "merge"}
    several = {"x-kubernetes-list-map-keys": list(keys)} if len(keys) > 1 else {}
    return schema | {"x-kubernetes-patch-merge-key": keys[0]} | several


@cache
def merge_keys() -> str:
    """As a file for a kustomization's `openapi` field."""
    container = _holding(
        env=_merged("name"),
        ports=_merged("containerPort", "protocol"),
        volumeMounts=_merged("mountPath"),
        volumeDevices=_merged("devicePath"),
    )
    pod = _holding(
        containers=_merged("name", item=container),
        initContainers=_merged("name", item=container),
        volumes=_merged("name"),
        imagePullSecrets=_merged("name"),
        hostAliases=_merged("ip"),
        topologySpreadConstraints=_merged("topologyKey", "whenUnsatisfiable"),
    )
    controller = _holding(spec=_holding(template=_holding(spec=pod)))
    kinds = {
        "/v1/Pod": _holding(spec=pod),
        "/v1/ReplicationController apps/v1/Deployment apps/v1/StatefulSet apps/v1/DaemonSet apps/v1/ReplicaSet"
        " batch/v1/Job": controller,
        "batch/v1/CronJob batch/v1beta1/CronJob": _holding(spec=_holding(jobTemplate=controller)),
        "/v1/Service": _holding(spec=_holding(ports=_merged("port", "protocol"))),
    }
    definitions = {}
    for index, (names, schema) in enumerate(kinds.items()):
        types = [dict(zip(("group", "version", "kind"), name.split("/"), strict=True)) for name in names.split()]
        definitions[f"podfit.{index}"] = schema | {"x-kubernetes-group-version-kind": types}
    return json.dumps({"definitions": definitions})
