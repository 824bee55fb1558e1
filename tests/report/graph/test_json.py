"""`graph --format json`, and the shortcut that it shares with the map."""

import json

import jsonschema

from podfit.report.graph import json as graph_json
from podfit_rules.helpers.examples import documents, node, workload
from tests.report.graph.clusters import SHOP
from tests.support.analysis import project_of
from tests.support.repository import ROOT, podfit, write

SCHEMA = json.loads((ROOT / "schemas/graph-output.json").read_text())


def test_the_command_follows_its_schema(tmp_path):
    run = podfit(write(tmp_path, SHOP), "graph", "--format", "json")
    output = json.loads(run.stdout)
    jsonschema.validate(output, SCHEMA)
    workloads = {each["name"]: each for each in output["clusters"][0]["workloads"]}
    assert workloads["web"].keys() == SCHEMA["$defs"]["workload"]["properties"].keys()
    counts = {name: (each["replicas"], each["placed"]) for name, each in workloads.items()}
    assert counts == {"agent": (None, None), "checkout": (1, 0), "ledger": (2, 2), "vague": (1, None), "web": (2, 2)}
    assert run.returncode == 0


def test_workloads_that_differ_only_in_size_keep_their_own_reasons():
    apps = (
        workload(f"w{cpu}-{memory}", "", f"resources: {{requests: {{cpu: {cpu}, memory: {memory}Gi}}}}")
        for cpu in (1, 3, 5, 9)
        for memory in (1, 10, 20)
    )
    nodes = (node("small", cpu="2", memory="4Gi"), node("closed", spec="taints: [{key: a, effect: NoSchedule}]"))
    project = project_of(documents(*nodes, *apps))
    [graph], [cluster] = project.graphs, json.loads(graph_json.render(project))["clusters"]
    assert {each["name"]: each["pools"] for each in cluster["workloads"]} == {
        each.meta.name: {
            pool.name: {"verdict": str(graph.verdict(each, pool)), "reasons": list(graph.reasons(each, pool))}
            for pool in graph.pools
        }
        for each in graph.workloads
    }
