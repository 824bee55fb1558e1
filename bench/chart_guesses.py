"""Measures what podfit guesses from a release's values against what the chart renders to.

    python -m bench.chart_guesses FOLDER_OF_PACKED_CHARTS

Each probe writes a setting wherever the chart's own values.yaml has its key, as a user of that chart would. The release
is then read twice, with the chart and without it. A selector that is unique to each component pairs the two.
"""

import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.model.quantity import MEMORY
from podfit.sources.renderers.helm.values import merged_data
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import as_yaml, at, descendants
from podfit.sources.yaml.composer import compose

MARK = "probe"
TOLERATION = {"key": MARK, "operator": "Exists"}
REPLICAS = ("replicaCount", "replicas", "count")
BUDGETS = ("podDisruptionBudget", "pdb", "disruptionBudget")
ROLLING = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
SPREAD = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {}}
ON = {"enabled": True}


def budget(replicas, **amount):
    return dict.fromkeys(REPLICAS, replicas) | {key: {**ON, "create": True, **amount} for key in BUDGETS}


def blocks(graph, workload):
    statuses = map(graph.budget_status, graph.budgets_of.get(workload, ()))
    return any(not each.allows(each.wanted) for each in statuses)


def has_single_attach_volume(graph, workload):
    return bool(workload.update and workload.pod.claims)


def same_labels(guess, truth, rendered):
    """A budget with the guessed labels selects nothing, and so nobody writes it, or else just these pods."""
    labels = {key: value for key, value in guess.pod.labels.items() if key.startswith("app.kubernetes.io/")}
    picked = [each for each in rendered if labels.items() <= each.pod.labels.items() and not each.is_batch]
    return picked == [truth] if labels and picked else None


def holds(fact):
    """Counts only where the guess states the fact."""
    return lambda guess, truth: fact(*truth) if fact(*guess) else None


def agrees(fact):
    return lambda guess, truth: fact(*guess) == fact(*truth) if fact(*guess) else None


def memory(guess, truth):
    return truth[1].pod.requests.get(MEMORY, 0) >= asked if (asked := guess[1].pod.requests.get(MEMORY)) else None


# What is set, and the guesses that it tests. Each test is given (graph, workload) for the guess and for the truth.
PROBES = [
    (
        {
            **dict.fromkeys(REPLICAS, 3),
            "tolerations": [TOLERATION],
            "resources": {"requests": {"memory": "7Gi"}},
            "topologySpreadConstraints": [SPREAD],
            **dict.fromkeys(("podAntiAffinityPreset", "podAntiAffinity", "antiAffinity"), "hard"),
            "nodeAffinityPreset": {"type": "hard", "key": "zone", "values": ["a"]},
        },
        {
            "requests": memory,
            "replicas": agrees(lambda _, each: each.floor == 3),
            "tolerations": holds(lambda _, each: any(it.key == MARK for it in each.pod.tolerations)),
            "spread": holds(lambda _, each: bool(each.pod.hard_spreads)),
            "anti-affinity preset": holds(lambda _, each: bool(each.pod.anti_affinity)),
            "node affinity preset": holds(lambda _, each: bool(each.pod.node_affinity)),
            "DaemonSet": holds(lambda _, each: each.is_daemon),
            "standard labels": lambda guess, truth: same_labels(guess[1], truth[1], truth[0].workloads),
        },
    ),
    (
        {
            "resources": {"limits": {"memory": "7Gi"}},
            "hostNetwork": True,
            "autoscaling": {
                **ON,
                "minReplicas": 4,
                "maxReplicas": 6,
                "hpa": {**ON, "minReplicas": 4, "maxReplicas": 6},
            },
            **dict.fromkeys(("strategy", "deploymentStrategy", "updateStrategy"), ROLLING),
            "persistence": ON,
        },
        {
            "a limit as the request": memory,
            "hostNetwork": holds(lambda _, each: each.pod.host_network),
            "autoscaling": holds(lambda _, each: (each.floor, each.ceiling) == (4, 6)),
            "rolling update": holds(lambda _, each: bool(each.update)),
            "persistence with a rolling update": holds(has_single_attach_volume),
        },
    ),
    (budget(2, minAvailable=2), {"minAvailable 2 of 2": holds(blocks)}),
    (budget(1, minAvailable=1), {"minAvailable 1 of 1": holds(blocks)}),
    (budget(2, maxUnavailable="0%"), {"maxUnavailable 0%": holds(blocks)}),
]


def as_documented(setting, default):
    """Without the switches that this chart does not have."""
    if not (isinstance(setting, dict) and isinstance(default, dict)):
        return setting if type(setting) is type(default) or default in (None, "") else None
    if "minReplicas" in setting and "minReplicas" not in (at(default, "hpa") or default):
        return None
    inner = "hpa" in default and "hpa" in setting
    absent = {"enabled", "create", "hpa"} - default.keys() if default else {"create", "hpa"}
    return {"hpa": setting["hpa"]} if inner else {key: value for key, value in setting.items() if key not in absent}


def values_for(defaults, settings):
    mappings = [((), defaults), *descendants(defaults)]
    places = [
        path for path, each in mappings if isinstance(each, dict) and "nodeSelector" in each and "global" not in path
    ]
    layers = []
    for index, path in enumerate(places):
        own = at(defaults, *path)
        stated = {key: as_documented(value, own[key]) for key, value in settings.items() if key in own}
        stated = {key: value for key, value in stated.items() if value is not None}
        layers.append(Layer({"nodeSelector": {MARK: f"c{index}"}, **stated}, None, path))
    return merged_data(layers)


def read(chart, values, folders):
    name, version = chart
    source = {
        "repoURL": "https://example.invalid",
        "chart": name,
        "targetRevision": version,
        "helm": {"valuesObject": values},
    }
    spec = {"source": source, "destination": {"namespace": "apps"}}
    release = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "one"}, "spec": spec}
    with tempfile.TemporaryDirectory() as top:
        Path(top, "release.json").write_text(as_yaml(release))
        Path(top, ".podfit.yaml").write_text(as_yaml({"pools": [{"name": "any"}], "chartFolders": folders}))
        return open_project(Request(cwd=Path(top).resolve(), use_cache=True)).graphs[0]


def marked(graph, *, fragments):
    found = defaultdict(list)
    for workload in graph.workloads:
        for each in workload.pod.node_selector:
            if each.key == MARK and workload.fragment == fragments and not workload.is_batch:
                found[each.values].append(workload)
    return found


def results(chart, defaults, folder):
    for settings, tests in PROBES:
        values = values_for(defaults, settings)
        guessed, rendered = read(chart, values, []), read(chart, values, [str(folder)])
        # Values that the API server refuses are never in use.
        refused = {each.subject.kind for each in rendered.cluster.invalid if each.subject}
        truths = marked(rendered, fragments=False)
        for mark, (guess, *_) in marked(guessed, fragments=True).items() if not refused else ():
            for what, test in tests.items() if mark in truths else ():
                outcomes = {test((guessed, guess), (rendered, truth)) for truth in truths[mark]} - {None}
                if outcomes:
                    yield what, guess.meta.name, any(outcomes)


def main(folder):
    tried, wrong, charts = Counter(), defaultdict(list), set()
    for archive in sorted(folder.glob("*.tgz")):
        with tarfile.open(archive) as members:
            name = members.next().name.partition("/")[0]
            defaults = compose(members.extractfile(f"{name}/values.yaml").read().decode(), stand_ins=False) or {}
        for what, component, is_right in results((name, archive.stem.removeprefix(f"{name}-")), defaults, folder):
            charts.add(archive)
            tried[what] += 1
            wrong[what] += [] if is_right else [name + component.removeprefix("one")]
    print(f"{len(charts)} charts")
    for what, count in tried.items():
        print(f"{what}: {len(wrong[what])} wrong of {count}", *wrong[what])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
