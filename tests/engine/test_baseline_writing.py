"""`--write-baseline` drops only what is shown to be mended, and a baseline meets findings as `--base` grades them."""

import json

import pytest

from podfit_rules.helpers.examples import LIMITS, workload
from tests.engine.review.history import PINNED, POOLS, TAINT, History
from tests.support.repository import podfit, write

CLUSTERS = "clusters: {east: {paths: [east]}, west: {paths: [west]}}"
UNFETCHED = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {url: "https://charts.example.com"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: queue, namespace: shop}
spec:
  chart: {spec: {chart: queue, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    nodeSelector: {tier: payments}
    tolerations: [{key: other, operator: Exists}]
"""


def app(name, tier="absent"):
    return workload(name, f"nodeSelector: {{tier: {tier}}}", LIMITS)


def rewrite(folder, *arguments, stdin=None):
    """The names of the objects that have a warning or an error."""
    done = podfit(folder, "check", "--write-baseline", "known.json", *arguments, stdin=stdin)
    assert done.returncode == 0, done.stderr
    entries = json.loads((folder / "known.json").read_text())["findings"]
    subjects = (entry["object"] for entry in entries if entry["object"] and entry["severity"] != "note")
    return sorted(subject.rpartition("/")[2] for subject in subjects)


@pytest.fixture
def plain(tmp_path):
    write(tmp_path, {"k8s/pools.yaml": POOLS, "k8s/cart.yaml": app("cart"), "k8s/mail.yaml": app("mail")})
    assert rewrite(tmp_path) == ["cart", "mail"]
    return tmp_path


@pytest.mark.parametrize("part", [["--cluster", "east"], ["east"]])
def test_another_clusters_entries_stay_and_what_is_mended_goes(tmp_path, part):
    files = {"east/pools.yaml": POOLS, "west/pools.yaml": POOLS, "east/a.yaml": app("cart"), "west/a.yaml": app("mail")}
    write(tmp_path, {".podfit.yaml": CLUSTERS, **files})
    assert rewrite(tmp_path) == ["cart", "mail"]
    write(tmp_path, {"east/a.yaml": app("cart", "payments")})
    assert rewrite(tmp_path, *part) == ["mail"]
    write(tmp_path, {".podfit.yaml": "clusters: {east: {paths: [east]}}\nexclude: [west]"})
    assert rewrite(tmp_path) == []


def test_a_path_keeps_the_objects_outside_it(plain):
    write(plain, {"k8s/cart.yaml": app("cart", "payments")})
    assert rewrite(plain, "k8s/cart.yaml", "k8s/pools.yaml") == ["mail"]


def test_a_path_keeps_an_object_whose_name_a_file_outside_it_has_too(plain):
    write(plain, {"other/cart.yaml": app("cart", "payments")})
    assert rewrite(plain, "other", "k8s/pools.yaml") == ["cart", "mail"]


def test_without_the_pools_nothing_counts_as_mended(plain):
    assert rewrite(plain, "k8s/cart.yaml") == ["cart", "mail"]
    assert rewrite(plain, "-", stdin=app("cart")) == ["cart", "mail"]


def test_a_path_that_holds_everything_drops_a_deleted_object(plain):
    (plain / "k8s/mail.yaml").unlink()
    assert rewrite(plain, "k8s") == ["cart"]


def test_an_object_that_went_unchecked_keeps_its_entry(plain):
    write(plain, {"k8s/cart.yaml": app("cart", "payments"), "k8s/mail.yaml": app("mail") + "\n  bad: ["})
    assert rewrite(plain) == ["mail"]


def test_with_a_base_the_old_findings_stay_and_earn_no_hint(tmp_path):
    History(tmp_path).start({"checkout.yaml": app("cart")}).write({"mail.yaml": app("mail")})
    assert rewrite(tmp_path, "--base", "base") == ["cart", "mail"]
    done = podfit(tmp_path, "check", "--base", "base", "--baseline", "known.json")
    assert done.returncode == 0 and "matched nothing" not in done.stdout


@pytest.mark.parametrize("content", [POOLS, '{"version": 2, "findings": []}'], ids=["a manifest", "newer"])
def test_a_file_that_is_no_baseline_of_this_podfit_is_not_replaced(plain, content):
    write(plain, {"known.json": content})
    done = podfit(plain, "check", "k8s", "--write-baseline", "known.json")
    assert done.returncode == 2 and (plain / "known.json").read_text() == content


def test_only_a_run_of_everything_replaces_a_damaged_baseline(plain):
    write(plain, {"known.json": (plain / "known.json").read_text().replace("[\n", "[\n=======\n")})
    assert podfit(plain, "check", "k8s/cart.yaml", "--write-baseline", "known.json").returncode == 2
    assert rewrite(plain) == ["cart", "mail"]


@pytest.fixture
def stranded_release(tmp_path):
    """A warning that the release reaches one of its two pools is accepted, and then that pool is tainted."""
    spare = "  - {name: spare, instanceType: m6i.large, maxSize: 4, labels: {tier: payments}}\n"
    history = History(tmp_path).start({"pools.yaml": POOLS + TAINT + spare, "checkout.yaml": UNFETCHED})
    assert rewrite(tmp_path) == ["queue"]
    history.edit("pools.yaml", "payments}}", "payments}, taints: [{key: batch, effect: NoSchedule}]}")
    return tmp_path


def test_a_milder_entry_does_not_hide_what_the_base_makes_an_error(stranded_release):
    gate = ("check", "--base", "base", "--baseline", "known.json")
    done = podfit(stranded_release, *gate)
    assert done.returncode == 1 and "error[missing-toleration]" in done.stdout
    rewrite(stranded_release, "--base", "base")
    assert podfit(stranded_release, *gate).returncode == 0


def test_a_fix_elsewhere_does_not_hide_it_either(stranded_release):
    write(stranded_release, {"cart.yaml": workload("cart", "", LIMITS, 'replicas: "2"')})
    done = podfit(stranded_release, "check", "--base", "base", "--fix")
    assert "Fixed: cart.yaml" in done.stderr and "error[missing-toleration]" in done.stdout


def test_an_accepted_error_does_not_hide_that_a_change_worsens_it(tmp_path):
    term = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: checkout}}}"
    pod = f"{PINNED}\naffinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}"
    history = History(tmp_path).start({"checkout.yaml": workload("checkout", pod, LIMITS, "replicas: 5")})
    assert rewrite(tmp_path) == ["checkout"]
    gate = ("check", "--base", "base", "--baseline", "known.json")
    history.edit("pools.yaml", "maxSize: 4", "maxSize: 2")
    done = podfit(tmp_path, *gate)
    assert done.returncode == 1 and "Only 2 of 5" in done.stdout
    rewrite(tmp_path, "--base", "base")
    assert podfit(tmp_path, *gate).returncode == podfit(tmp_path, "check", "--baseline", "known.json").returncode == 0
    history.edit("pools.yaml", "maxSize: 2", "maxSize: 1")
    assert podfit(tmp_path, *gate).returncode == 1
