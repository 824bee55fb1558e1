"""Runs `podfit simulate` in this process."""

import contextlib
import json
import tempfile
from dataclasses import dataclass

from click.testing import CliRunner
from jsonschema import Draft202012Validator

from podfit.cli import group
from podfit_rules.helpers.examples import documents, priority_class, workload
from tests.support.analysis import example_files
from tests.support.repository import ROOT, write

SCHEMA = Draft202012Validator(json.loads((ROOT / "schemas/simulate-output.json").read_text()))
ZONE = "topology.kubernetes.io/zone"


def app(name, replicas=1, cpu="1", pod="", **more):
    return workload(name, pod, f'resources: {{requests: {{cpu: "{cpu}"}}}}', f"replicas: {replicas}", **more)


def ranked(name, priority, replicas=1, cpu="1", pod="", polite=False):
    """With a PriorityClass of its own."""
    own = priority_class(name, priority) + "preemptionPolicy: Never\n" * polite
    return documents(own, app(name, replicas, cpu, f"priorityClassName: {name}\n{pod}"))


def placeholder(replicas, cpu="1", priority=-1):
    return ranked("spare", priority, replicas, cpu).replace("spare:1", "registry.k8s.io/pause:3.10")


def autoscaler(name, least, most):
    return (
        f"apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {{name: {name}, namespace: shop}}\n"
        f"spec:\n  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}\n"
        f"  minReplicas: {least}\n  maxReplicas: {most}\n"
    )


def prefers(key, value):
    term = f"{{matchExpressions: [{{key: {key}, operator: In, values: [{value}]}}]}}"
    preferred = f"preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 10, preference: {term}}}]"
    return f"affinity: {{nodeAffinity: {{{preferred}}}}}\n"


def pool(name, least=0, most=3, cpu=2, **more):
    """An entry for `pools`."""
    return {"name": name, "min": least, "max": most, "allocatable": {"cpu": cpu, "memory": "8Gi"}, **more}


def pools(*entries, **more):
    """A configuration."""
    return json.dumps({"pools": entries, **more})


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str

    @property
    def cluster(self):
        assert self.code in (0, 1), self.err
        (cluster,) = json.loads(self.out)["clusters"]
        return cluster

    def __getitem__(self, name):
        (found,) = (item for item in self.cluster["workloads"] if item["name"] == name)
        return found

    def pool(self, name):
        (found,) = (item for item in self.cluster["pools"] if item["name"] == name)
        return found

    def where(self, name):
        """The workload's pods in each pool."""
        pools = {}
        for share in self[name]["after"]:
            pools[share["pool"]] = pools.get(share["pool"], 0) + share["pods"]
        return pools

    def counts(self, name):
        return tuple(self[name][key] for key in ("running", "pending", "preempted"))

    def why(self, name):
        return "\n".join(reason["message"] for reason in self[name]["reasons"])


def run_in(folder, *arguments):
    with contextlib.chdir(folder):
        result = CliRunner().invoke(group, [*arguments, "--no-cache"], catch_exceptions=False)
    return Run(result.exit_code, result.stdout, result.stderr)


def run(text, *arguments):
    """`text` is as for `example_files`."""
    with tempfile.TemporaryDirectory() as folder:
        return run_in(write(folder, example_files(text)), *arguments)


def simulate_in(folder, *arguments):
    return _checked(run_in(folder, "simulate", "--format", "json", *arguments))


def simulate(text, *arguments):
    return _checked(run(text, "simulate", "--format", "json", *arguments))


def _checked(result):
    """What holds of every simulation: the schema, and that the nodes have the pods that are said to run."""
    if result.code != 2:
        data = json.loads(result.out)
        SCHEMA.validate(data)
        for cluster in data["clusters"]:
            on_nodes = sum(sum(node["pods"].values()) for item in cluster["pools"] for node in item["nodes"])
            assert on_nodes == sum(item["running"] for item in cluster["workloads"])
            assert all(item["running"] + item["pending"] <= item["wanted"] for item in cluster["workloads"])
    return result
