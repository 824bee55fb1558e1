"""Breaks the scheduling fields of valid objects, at random and repeatably."""

import copy
import random
from pathlib import Path

from podfit.model.location import NOWHERE
from podfit.model.meta import Unit
from podfit.readers.validation import validate
from podfit.sources.documents import Document
from podfit.sources.yaml.composer import compose
from podfit.sources.yaml.splitting import split

WORDS = [
    *("", "a", "b", "c", "web", "A", "a b", "a=b", "-a", "a_b", "a.b", "a/b", "A/b", "a/b/c", "/a", "a/", "é", "a\n"),
    *(
        "x" * 63,
        "x" * 64,
        "example.com/" + "x" * 64,
        "1",
        "-1",
        "05",
        "true",
        "metadata.name",
        "kubernetes.io/hostname",
    ),
]
AMOUNTS = [
    *(
        -1,
        0,
        1,
        2,
        3,
        50,
        51,
        80,
        81,
        100,
        101,
        65536,
        10**9,
        10**9 + 1,
        2**31,
        0.5,
        1.5,
        "1",
        "2",
        "-1",
        "0.5",
        "1000m",
    ),
    *(
        "0%",
        "1%",
        "100%",
        "101%",
        "-1%",
        "1.5%",
        "%",
        "0.1m",
        "1e3",
        "1E",
        "1e",
        "1K",
        "1k",
        "1GB",
        "1 Gi",
        " 1Gi",
        "Gi",
    ),
    *(
        "1Gi",
        "1024Mi",
        "1G",
        "3Gi",
        "3Mi",
        "4Mi",
        "8Mi",
        "5.",
        ".5",
        ".",
        "+",
        "+1",
        "1,5",
        "1ki",
        "1n",
        "0x10",
        "1e1.5",
    ),
]
CHOICES = [
    "In NotIn Exists DoesNotExist Gt Lt Equal in Equals",
    "NoSchedule PreferNoSchedule NoExecute NO_SCHEDULE",
    "DoNotSchedule ScheduleAnyway Honor Ignore honor",
    "RollingUpdate Recreate OnDelete Parallel OrderedReady",
    "AlwaysAllow IfHealthyBudget Never PreemptLowerPriority never",
    "Container Pod PersistentVolumeClaim container",
    "Terminating NotTerminating BestEffort NotBestEffort PriorityClass CrossNamespacePodAffinity VolumeAttributesClass",
    "WhenEmpty WhenUnderutilized Drifted Empty 30s 1h 1d 1h30m",
    "linux windows Linux",
]
RESOURCES = [
    *(
        "cpu",
        "memory",
        "CPU",
        "gpu",
        "storage",
        "pods",
        "secrets",
        "ephemeral-storage",
        "hugepages-2Mi",
        "hugepages-1Gi",
    ),
    *("hugepages-x", "hugepages-0", "nvidia.com/gpu", "requests.nvidia.com/gpu", "kubernetes.io/x", "limits.memory"),
    *("requests.storage", "requests.hugepages-2Mi", "limits.ephemeral-storage", "a b/c", "hugepages-1Gi"),
]
SHAPES = [None, True, False, 1, "a", [], {}, ["a"], [None], [{}], {"a": "b"}]
_RESOURCE_MAPS = {"requests", "limits", "overhead", "podFixed", "hard", "min", "max", "default", "defaultRequest"}
_RESOURCE_MAPS |= {"maxLimitRequestRatio"}
_LABEL_MAPS = {"labels", "matchLabels", "nodeSelector"}
# What is no scheduling field, and what holds one that a valid object cannot do without.
_UNRELATED = {"apiVersion", "kind", "image", "containerPort", "handler", "schedule", "restartPolicy", "nodeClassRef"}
_TOO_COMMON_TO_PLACE = {"key", "value", "type", "name", "os", "suspend", "min", "max", "default"}
_FRAME = {"metadata", "spec", "template", "jobTemplate", "containers", "initContainers", "ports", "scaleTargetRef"}


def _valid_objects():
    objects = [compose(text) for text, _ in split(Path(__file__).with_name("objects.yaml").read_text())]
    for item in objects:
        if item["apiVersion"] in ("apps/v1", "batch/v1"):
            spec = item["spec"].get("jobTemplate", item)["spec"]
            pod = objects[0]["spec"] | ({"restartPolicy": "Never"} if "Job" in item["kind"] else {})
            spec.setdefault("template", {"metadata": {"labels": {"app": "web"}}, "spec": copy.deepcopy(pod)})
    return objects


VALID = _valid_objects()


def findings(data):
    return validate(Document(data, NOWHERE, Unit(".")))


def places(value, path=()):
    """Every (path, parent) below `value`."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*path, key), value
        yield from places(value[key], (*path, key))


def _is_scheduling(path):
    last = path[-1] if isinstance(path[-1], str) else path[-2]
    is_name = last == "name" and not {"os", "schedulingGates"}.intersection(path)
    return not (is_name or last in _FRAME or _UNRELATED.intersection(path))


def mutants(seed, count, objects=VALID):
    """Yields (object, what was done to it)."""
    rng = random.Random(seed)
    for _ in range(count):
        item = copy.deepcopy(rng.choice(objects))
        changes = [_mutate(item, rng)]
        # A key that is both misspelt and misplaced cannot be told from a field of a newer release.
        if rng.random() < 0.4 and changes[0][0] not in ("renamed", "moved"):
            changes.append(_mutate(item, rng))
        yield item, changes


def _mutate(item, rng):
    spots = [(path, parent) for path, parent in places(item) if _is_scheduling(path)]
    own = [(path, parent) for path, parent in spots if "template" not in path]
    if not spots:
        return None
    path, parent = rng.choice(own if own and rng.random() < 0.4 else spots)
    key, old, roll = path[-1], parent[path[-1]], rng.random()
    if roll < 0.12:
        del parent[key]
        return "removed", path
    if roll < 0.3 and isinstance(key, int):
        parent.append(copy.deepcopy(old))
        return "repeated", path
    if roll < 0.2 and (homes := _neighbours(item, path)):
        home, mapping = rng.choice(homes)
        mapping[key] = parent.pop(key)
        return "moved", path, home
    if roll < 0.3:
        name = _other_key(path, rng)
        parent[name] = parent.pop(key)
        return "renamed", path, name
    parent[key] = copy.deepcopy(rng.choice(SHAPES if roll < 0.42 else _alternatives(path, old)))
    if parent[key] is None and path[-2:-1] and path[-2] in _RESOURCE_MAPS | _LABEL_MAPS:
        del parent[key]  # As `kubectl apply` does; sent as it is, it would be zero or blank.
        return "removed", path
    return "set", path, parent[key]


def _neighbours(item, path):
    """The mappings that a field falls into when it is indented one level too little or too much."""
    if path[-1] in _TOO_COMMON_TO_PLACE or (len(path) > 1 and path[-2] in _RESOURCE_MAPS | _LABEL_MAPS):
        return []
    keys = [step for step in path[:-1] if isinstance(step, str)]
    found = []
    for home, parent in places(item):
        value, names = parent[home[-1]], [step for step in home if isinstance(step, str)]
        is_near = keys[:-1] == names or (keys == names[:-1] and home[: len(path)] != path)
        if is_near and isinstance(value, dict) and path[-1] not in value and _is_scheduling((*home, "key")):
            found.append((home, value))
    return found


def _other_key(path, rng):
    key, holder = path[-1], path[-2] if len(path) > 1 else ""
    if holder in _RESOURCE_MAPS | _LABEL_MAPS:
        return rng.choice(RESOURCES if holder in _RESOURCE_MAPS else WORDS)
    return rng.choice((key.upper(), key[:-1] if len(key) > 2 else key.upper(), key + "s", key[:1].upper() + key[1:]))


def _alternatives(path, old):
    if isinstance(old, dict | list | bool):
        return SHAPES
    if not isinstance(old, str) or old.endswith("%") or (path[-2:-1] and path[-2] in _RESOURCE_MAPS):
        return AMOUNTS
    return next(([*words.split(), ""] for words in CHOICES if old in words.split()), WORDS)
