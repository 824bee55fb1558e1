import json

from tests.support.repository import ROOT, podfit

EXAMPLE = ROOT / "examples/pending"


def test_a_pending_pod_is_reported_at_its_owners_line_with_who_holds_the_room():
    (finding,) = (
        each
        for each in json.loads(podfit(EXAMPLE, "check", "--format=json").stdout)["findings"]
        if each["rule"] == "pending-pod"
    )
    assert (finding["object"]["name"], finding["file"], finding["line"]) == ("report", "report.yaml", 13)
    assert finding["advice"] == "To open node node-a: request at most 2 cpu, or free 1 cpu, now held by shop/web (2)."


def test_explain_takes_a_pods_name_and_leads_with_the_answer():
    (workload,) = json.loads(podfit(EXAMPLE, "explain", "report-5d8c7b9f4-x2k8p", "--format=json").stdout)["workloads"]
    assert workload["answer"][:2] == [
        "Pending: report-5d8c7b9f4-x2k8p",
        "2 nodes (node-a and node-b): less than 3 cpu is free",
    ]


def test_a_pool_is_explained_with_the_fields_to_paste():
    (pool,) = json.loads(podfit(EXAMPLE, "explain", "pool/node-a", "--format=json").stdout)["pools"]
    assert pool["podSpec"] == {"nodeSelector": {"kubernetes.io/hostname": "node-a"}}
