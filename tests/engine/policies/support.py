"""A small cluster to hold policies against."""

import json

from podfit.engine.check import check
from podfit_rules.helpers.examples import LIMITS, workload
from tests.support.analysis import project_of

POOLS = """\
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: eu-west-1}
managedNodeGroups:
  - name: steady
    instanceType: m6i.large
    maxSize: 4
    availabilityZones: [eu-west-1a, eu-west-1b]
    labels: {tier: steady}
  - name: cheap
    instanceType: m7g.large
    availabilityZones: [eu-west-1c]
    spot: true
"""
WEB = workload("web", "", LIMITS, "replicas: 2")


def report_of(policy, manifests=WEB, pools=POOLS, **config):
    text = json.dumps({"policies": [{"id": "p", **policy}], **config}, indent=2)
    return check(project_of({".podfit.yaml": text, "apps.yaml": manifests, "pools.yaml": pools}))


def verdict_of(require, subject="workload", when="true", **inputs):
    """`pass`, `fail`, or the message that says why it is undecided."""
    report = report_of({"for": subject, "when": when, "require": require}, **inputs)
    results = [result for result in report.results if result.rule == "p"]
    if any(str(result.severity) == "error" for result in results):
        return "fail"
    assert bool(results) == any(item.reason.startswith("policy p:") for item in report.coverage.undecided)
    return results[0].finding.message if results else "pass"
