"""A change that makes an update wait for its own disk, and one that unpins a workload from afar."""

import pytest

from podfit_rules.helpers.examples import LIMITS, documents, workload
from tests.rules.support import RECREATE, found
from tests.support.tools import require


def claim(name, more=""):
    spec = f"{{accessModes: [ReadWriteOnce], {more}}}"
    return f"apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: {name}, namespace: shop}}\nspec: {spec}\n"


def mounting(*claims, name="db", spec="", pod=""):
    volumes = ", ".join(f"{{name: {each}, persistentVolumeClaim: {{claimName: {each}}}}}" for each in claims)
    return workload(name, f"{pod}volumes: [{volumes}]", LIMITS, spec)


def levels(repo):
    return [str(each.severity) for each in repo.review().results if each.rule == "volume-conflict"]


@pytest.mark.parametrize(
    ("before", "more", "expected"),
    [
        (mounting("a", "b", spec=RECREATE), "", ["error"]),
        (mounting(), "", ["error"]),
        (mounting("b"), "", ["warning"]),
        (None, "", ["warning"]),
        (mounting(), "storageClassName: local-path", []),
        (mounting(), "volumeName: unseen", ["warning"]),
    ],
    ids=["drops Recreate", "adds claims", "hung before", "new", "local", "unseen volume"],
)
def test_once_for_a_workload_and_an_error_if_it_was_safe(repo, before, more, expected):
    repo.start({"claims.yaml": documents(claim("a", more), claim("b", more)), "db.yaml": before})
    repo.write({"db.yaml": mounting("a", "b")})
    assert levels(repo) == expected


NFS = (
    "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: v}\nspec: {accessModes: [ReadWriteOnce], nfs: {path: /}}"
)
BESIDE = (
    "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
    "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}\n"
)


@pytest.mark.parametrize(("more", "pod", "count"), [("", "", 1), ("", BESIDE, 0), ("volumeName: v", "", 0)])
def test_two_workloads_on_one_claim(more, pod, count):
    both = mounting("a", spec=RECREATE), mounting("a", name="backup", spec=RECREATE, pod=pod)
    assert len(found("volume-conflict", claim("a", more), *both, *[NFS] * bool(more))) == count


@pytest.mark.parametrize(
    ("values", "count"),
    [
        ("{controllers: {a: {strategy: RollingUpdate}}, persistence: {b: {existingClaim: a}}}", 1),
        ("{controllers: {a: {strategy: RollingUpdate}}, persistence: {b: {accessMode: ReadWriteOnce}}}", 1),
        ("{controllers: {a: {type: deployment, replicas: 1}}, persistence: {b: {existingClaim: a}}}", 0),
        (
            "{controllers: {a: {strategy: RollingUpdate}}, "
            "persistence: {b: {existingClaim: a, advancedMounts: {c: 1}}}}",
            0,
        ),
        ("{kind: Deployment, strategy: RollingUpdate, extraVolumes: [{persistentVolumeClaim: {claimName: a}}]}", 1),
    ],
)
def test_values_lead_to_a_claim(values, count):
    release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: r, namespace: shop}\n"
    release += f"spec: {{chart: {{spec: {{chart: app}}}}, values: {values}}}"
    assert len(found("volume-conflict", claim("a"), release)) == count


def test_a_workload_that_loses_its_pin_from_afar(repo):
    require("kustomize")
    patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: any}\n"
    patch += "spec: {template: {spec: {nodeSelector: {tier: payments}}}}"
    overlay = "resources: [web.yaml]\npatches: [{path: pin.yaml, target: {name: web}}]"
    repo.start({"a/web.yaml": workload("web", container=LIMITS), "a/pin.yaml": patch, "a/kustomization.yaml": overlay})
    repo.edit("a/kustomization.yaml", "name: web", "name: site")
    assert [each[:2] for each in repo.blamed()] == [("ignored-setting", "web")]
