"""`kubectl get ... -o yaml | podfit check - pools/`, against a real control plane."""

import json
import subprocess

from tests.conformance.control_plane import PROGRAMS
from tests.conformance.generators.build import manifest, node, pod_spec, workload
from tests.conformance.observers.cluster import running_cluster
from tests.engine.review.history import POOLS, TAINT
from tests.support.repository import podfit
from tests.support.tools import require

KINDS = "nodes,namespaces,deployments,replicasets,statefulsets,daemonsets,jobs,cronjobs,pods,pdb,hpa,priorityclasses"


def test_a_taint_against_what_is_deployed(repo):
    require("kubectl", *PROGRAMS)
    labels = {"tier": "payments", "eks.amazonaws.com/nodegroup": "payments"}
    checkout = workload("Deployment", "checkout-api", "payments", pod_spec(nodeSelector={"tier": "payments"}), 2)
    agent = workload("DaemonSet", "agent", "payments", pod_spec(tolerations=[{"operator": "Exists"}]))
    with running_cluster() as cluster:
        cluster.apply([manifest("v1", "Namespace", "payments"), node(0, labels), checkout, agent])
        kubectl = ["kubectl", f"--kubeconfig={cluster.plane.kubeconfig}", f"--cache-dir={repo.root.parent}/kube"]
        dump = subprocess.check_output([*kubectl, "get", KINDS, "--all-namespaces", "-o", "yaml"], text=True)
    assert (dump.count("\n  kind: Pod\n"), dump.count("\n  kind: ReplicaSet\n")) == (3, 1)

    def errors(*options):
        run = podfit(repo.root, "check", "-", "pools/", "--format", "json", *options, stdin=dump)
        report = json.loads(run.stdout)
        assert (report["coverage"]["workloads"], report["coverage"]["pools"]) == (2, 2)
        found = [each for each in report["findings"] if each["severity"] == "error"]
        return run.returncode, [(each["rule"], each["object"]["name"], each["file"]) for each in found]

    repo.start({"pools.yaml": None, "checkout.yaml": None, "pools/cluster.yaml": POOLS})
    assert errors() == (0, [])
    repo.write({"pools/cluster.yaml": POOLS + TAINT})
    assert errors() == (1, [("missing-toleration", "checkout-api", "<stdin>")])
    assert errors("--base", "base") == (1, [("missing-toleration", "checkout-api", "pools/cluster.yaml")])
