import json

import pytest
from click.testing import CliRunner

from podfit.cli.init import command
from podfit.engine.discovery.proposal import propose
from podfit.readers.config import read_settings
from podfit.sources.files.workspace import Workspace
from podfit_rules.helpers.examples import LIMITS, node, node_pool, workload
from tests.sources.renderers.support import NODE_POOL, chart, deployment
from tests.sources.renderers.test_argo import application
from tests.support.repository import podfit, write

GROUP = 'resource "aws_eks_node_group" "main" {\n  node_group_name = "main"\n}\n'
EKSCTL = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: %s}\n"


def proposed(folder, files):
    proposal = propose(Workspace(write(folder, files), folder))
    clusters = {each.name: list(proposal.paths_of(each)) for each in proposal.clusters}
    return clusters, clusters.pop("unassigned", [])


def test_folders_are_paired_by_path_where_names_are_reused(tmp_path):
    files = {"legacy/old/web.yaml": deployment(), "gitops/shared/agent.yaml": deployment("agent")}
    for cluster in ("red/clusters/main", "blue/clusters/main", "blue/clusters/lab"):
        files |= {f"gitops/{cluster}/apps/web.yaml": deployment(), f"infra/{cluster}/eks/main.tf": GROUP}
    assert proposed(tmp_path, files) == (
        {
            "lab": ["gitops/blue/clusters/lab", "infra/blue/clusters/lab", "gitops/shared"],
            "main-blue": ["gitops/blue/clusters/main", "infra/blue/clusters/main", "gitops/shared"],
            "main-red": ["gitops/red/clusters/main", "infra/red/clusters/main", "gitops/shared"],
        },
        ["legacy"],
    )


@pytest.mark.usefixtures("renderers")
def test_overlays_and_values_join_the_environment_of_their_name(tmp_path):
    files = {
        **chart(),
        "charts/web/values-prod.yaml": "replicaCount: 3",
        "app/base/kustomization.yaml": "resources: [web.yaml]",
        "app/base/web.yaml": deployment(),
        **{f"app/overlays/{name}/kustomization.yaml": "resources: [../../base]" for name in ("prod", "edge")},
        **{f"tf/envs/{name}/main.tf": GROUP for name in ("production", "edge-eu")},
    }
    assert proposed(tmp_path, files)[0] == {
        "edge-eu": ["app/overlays/edge", "tf/envs/edge-eu"],
        "production": ["app/overlays/prod", "charts/web", "tf/envs/production"],
    }
    CliRunner().invoke(command, [str(tmp_path)])
    production = read_settings(tmp_path, None).clusters[1]
    assert production.helm_values == {tmp_path / "charts/web": (tmp_path / "charts/web/values-prod.yaml",)}


def test_workloads_that_no_cluster_owns_go_to_all(tmp_path):
    files = {
        "eks/a.yaml": EKSCTL % "east",
        "eks/a2.yaml": EKSCTL % "east",
        "eks/b.yaml": EKSCTL % "west",
        "apps/w.yaml": deployment(),
    }
    assert proposed(tmp_path, files) == (
        {"east": ["eks/a*.yaml", "eks/a2*.yaml", "apps"], "west": ["eks/b*.yaml", "apps"]},
        [],
    )


def test_applications_are_grouped_by_destination(tmp_path):
    files = {"pools/burst.yaml": NODE_POOL}
    for name in ("east", "west"):
        files |= {
            f"argo/{name}.yaml": [application(name, f"https://{name}:6443", path="web")],
            "web/w.yaml": deployment(),
        }
    assert proposed(tmp_path, files) == (
        {"east": ["argo/*east*.yaml", "pools"], "west": ["argo/*west*.yaml", "pools"]},
        [],
    )


def test_one_cluster_gets_the_whole_repository(tmp_path):
    assert proposed(tmp_path, {"apps/web.yaml": deployment(), "infra/main.tf": GROUP}) == ({"default": ["."]}, [])


def test_names_that_yaml_would_misread_are_quoted(tmp_path):
    write(tmp_path, {f"clusters/{name}/web.yaml": deployment() for name in ("007", "no", "é: #1")})
    assert CliRunner().invoke(command, [str(tmp_path)]).exit_code == 0
    assert sorted(cluster.name for cluster in read_settings(tmp_path, None).clusters) == ["007", "no", "é: #1"]


def test_an_existing_configuration_is_replaced_only_by_force(tmp_path):
    config = write(tmp_path, {"web.yaml": deployment()}) / ".podfit.yaml"

    def init(*options):
        return CliRunner().invoke(command, [str(tmp_path), *options])

    proposal = init("--stdout").stdout
    assert not config.exists()
    assert (init().stdout, config.read_text()) == (proposal, proposal)
    config.write_text("mine")
    assert ("--force" in init().stderr, config.read_text()) == (True, "mine")
    assert (init("--force").exit_code, config.read_text()) == (0, proposal)


def test_each_variable_file_of_a_root_module_is_a_cluster(tmp_path):
    files = {
        "infra/main.tf": f'variable "size" {{}}\n{GROUP}',
        **{f"infra/envs/{name}.tfvars": f'size = "{name}"' for name in ("prod", "dev", "common")},
        "infra/envs/state.tfvars": 'bucket = "a"',
        **{f"apps/{name}/web.yaml": deployment() for name in ("prod", "dev")},
    }
    assert proposed(tmp_path, files) == ({"dev": ["apps/dev", "infra"], "prod": ["apps/prod", "infra"]}, [])
    CliRunner().invoke(command, [str(tmp_path)])
    chosen = [[file.name for file in cluster.var_files] for cluster in read_settings(tmp_path, None).clusters]
    assert chosen == [["common.tfvars", "dev.tfvars"], ["common.tfvars", "prod.tfvars"]]


def adopt(folder, files):
    """What `init` says, and the check that follows it."""
    said = podfit(write(folder, files), "init").stderr
    return said, json.loads(podfit(folder, "check", "--format=json").stdout)


def test_what_fits_no_cluster_is_still_checked_or_listed(tmp_path):
    files = {f"clusters/{name}/all.yaml": f"{node(name)}---\n{workload(name)}" for name in ("prod", "dev")}
    files |= {"old/job.yaml": workload("old"), "loose.yaml": workload("loose"), "gen/web.yaml.j2": workload("{{ n }}")}
    said, report = adopt(tmp_path, files)
    assert report["coverage"]["workloads"] == 4
    assert [each["file"] for each in report["coverage"]["skipped"]] == ["gen/web.yaml.j2"]
    assert "prod: 1 pool, 1 workload\n" in said and "Move the paths under `unassigned`" in said


def test_a_glob_outlives_its_files_and_takes_in_no_strangers(tmp_path):
    files = {f"clusters/{name}/web.yaml": workload(name) for name in ("prod", "dev")}
    adopt(tmp_path, {**files, "a.yaml": workload("a"), "b.yaml": workload("b"), "site.yaml": "a: [unclosed"})
    (tmp_path / "a.yaml").rename(tmp_path / "c.yaml")
    report = json.loads(podfit(tmp_path, "check", "--format=json").stdout)
    assert (report["coverage"]["workloads"], report["coverage"]["skipped"], report["summary"]["errors"]) == (4, [], 0)


@pytest.mark.parametrize(("folder", "guessed"), [("tools", True), ("shared", False)])
def test_giving_a_folder_to_every_cluster_is_a_guess_unless_its_name_says_so(tmp_path, folder, guessed):
    cluster = 'resource "aws_eks_cluster" "main" {}\n'
    files = {f"infra/envs/{name}/main.tf": cluster + GROUP for name in ("prod", "dev")}
    said, report = adopt(tmp_path, {**files, f"{folder}/web.yaml": workload("web", "nodeSelector: {tier: gpu}")})
    assert [cluster.guessed for cluster in read_settings(tmp_path, None).clusters] == [guessed, guessed]
    assert ("remove `guessed: true`" in said, report["summary"]["errors"]) == (guessed, 2)


@pytest.mark.parametrize(
    ("pod", "inventory"),
    [("nodeSelector: {karpenter.sh/nodepool: a}", "complete"), ("nodeSelector: {tier: system}", None), ("", None)],
)
def test_the_inventory_is_complete_where_the_pools_explain_every_selector(tmp_path, pod, inventory):
    podfit(write(tmp_path, {"pool.yaml": node_pool("a"), "web.yaml": workload("web", pod)}), "init")
    assert read_settings(tmp_path, None).clusters[0].inventory == inventory


@pytest.mark.usefixtures("renderers")
def test_a_base_that_nothing_deploys_is_not_made_an_entry_point(tmp_path):
    files = {f"clusters/{name}/app.yaml": json.dumps(application(path=f"apps/web/{name}")) for name in ("red", "blue")}
    for name in ("red", "blue"):
        files |= {
            f"apps/web/{name}/kustomization.yaml": "resources: [web.yaml]",
            f"apps/web/{name}/web.yaml": deployment(),
        }
    files["apps/base/old/kustomization.yaml"] = "resources: [deleted.yaml]"
    clusters, unassigned = proposed(tmp_path, files)
    assert (sorted(clusters), unassigned) == (["blue", "red"], [])


@pytest.mark.usefixtures("renderers")
@pytest.mark.parametrize(("base", "files"), [("replicaCount: 1", 2), ("replicaCount: 1\nsite: base", 1)])
def test_a_file_named_base_is_shared_unless_it_calls_itself_so(tmp_path, base, files):
    values = {f"charts/web/values-{name}.yaml": "replicaCount: 2" for name in ("prod", "staging")}
    write(tmp_path, chart() | values | {"charts/web/values-base.yaml": base})
    (prod,) = (each for each in propose(Workspace(tmp_path, tmp_path)).clusters if each.name == "prod")
    assert len(prod.helm_values["charts/web"]) == files


@pytest.mark.usefixtures("renderers")
def test_a_build_that_fails_with_guessed_values_is_no_error(tmp_path):
    source = {"path": "charts/web", "helm": {"valueFiles": ["{{ .Values.site }}.yaml"]}}
    files = chart() | {
        "charts/web/prod.yaml": "replicaCount: 2",
        "root/Chart.yaml": "{apiVersion: v2, name: root, version: 1.0.0}",
        "root/templates/web.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n"
        f"spec: {json.dumps(application(**source)['spec'])}",
        **{f"root/values-{name}.yaml": f"site: {name}" for name in ("prod", "staging")},
    }
    assert "guessed: true" in podfit(write(tmp_path, files), "init").stdout
    checked = podfit(tmp_path, "check")
    assert checked.returncode == 0 and "charts/web/staging.yaml, which does not exist" in checked.stdout


def test_a_folder_joins_the_one_cluster_whose_name_has_its_words(tmp_path):
    files = {f"infra/clusters/acme-shop-{name}/main.tf": GROUP for name in ("east", "west")}
    files |= {f"k8s/{name}/web.yaml": deployment() for name in ("shop-east", "shop-west", "lab")}
    clusters, unassigned = proposed(tmp_path, files)
    assert clusters["acme-shop-east"] == ["infra/clusters/acme-shop-east", "k8s/shop-east"]
    assert unassigned == ["k8s/lab"]


def eks(name, label='lane = "general"', module="eks"):
    return (
        f'module "{module}" {{\n  source = "terraform-aws-modules/eks/aws"\n  cluster_name = "{name}"\n'
        f"  eks_managed_node_groups = {{ main = {{ labels = {{ {label} }} }} }}\n}}\n"
    )


TWO = {"infra/one/main.tf": eks("ash-1", 'lane = "ash"'), "infra/two/main.tf": eks("elm-2", 'lane = "elm"')}
RELEASE = 'resource "helm_release" "a" {\n  name = "a"\n  chart = "a"\n  repository = "https://example.invalid"\n}\n'


@pytest.mark.parametrize(
    ("files", "comment"),
    [
        ({"x/w.yaml": workload("w", "nodeSelector: {lane: elm}")}, "x # selects its label lane=elm?"),
        ({"x/w.yaml": workload("w") + "\n# --cluster-name=elm-2"}, "x # x/w.yaml names elm-2"),
        (
            {"x/w.yaml": workload("w"), "go.sh": "aws eks update-kubeconfig --name elm-2\nkubectl apply -f x/"},
            "x # go.sh names it and elm-2?",
        ),
        (
            {
                "x/main.tf": 'data "aws_eks_cluster" "c" {\n  name = "elm-2"\n}\n'
                'provider "helm" {\n  kubernetes {\n    host = data.aws_eks_cluster.c.endpoint\n  }\n}\n' + RELEASE
            },
            "x # its provider names elm-2",
        ),
        (
            {
                "infra/two/state.tf": 'terraform {\n  backend "s3" {\n    key = "k2"\n  }\n}\n',
                "x/main.tf": 'data "terraform_remote_state" "c" {\n  config = { key = "k2" }\n}\n'
                'provider "helm" {\n  host = data.terraform_remote_state.c.outputs.host\n}\n' + RELEASE,
            },
            "x # its provider reads the state of infra/two",
        ),
        ({"acme-one/w.yaml": workload("w"), "acme-two/w.yaml": workload("w")}, "acme-two # named after it"),
    ],
)
def test_each_path_is_placed_by_evidence_that_a_comment_gives(tmp_path, files, comment):
    proposal = podfit(write(tmp_path, TWO | files), "init").stdout
    assert f"      - {comment}\n" in proposal.partition("  two:")[2]


def test_a_name_outranks_a_label_that_may_be_the_mistake(tmp_path):
    _, report = adopt(tmp_path, TWO | {"apps/one/w.yaml": workload("w", "nodeSelector: {lane: elm}")})
    assert [(each["cluster"], each["severity"]) for each in report["findings"]][:1] == [("one", "error")]


@pytest.mark.parametrize(("lane", "errors"), [("nowhere", 1), ("elm", 0)])
def test_what_is_unassigned_fails_only_if_no_cluster_has_room_for_it(tmp_path, lane, errors):
    config = "clusters: {one: {paths: [infra/one]}, two: {paths: [infra/two]}, unassigned: {paths: [x], guessed: true}}"
    write(
        tmp_path, TWO | {"x/w.yaml": workload("w", f"nodeSelector: {{lane: {lane}}}", LIMITS), ".podfit.yaml": config}
    )
    report = json.loads(podfit(tmp_path, "check", "--format=json").stdout)
    assert (report["summary"]["errors"], report["summary"]["warnings"]) == (errors, 0)


def test_one_root_with_two_clusters_gives_each_its_own_providers_workloads(tmp_path):
    text = eks("ash", module="a") + eks("elm", module="b")
    for name in "ab":
        text += f'provider "kubernetes" {{\n  alias = "{name}"\n  host = module.{name}.cluster_endpoint\n}}\n'
        text += (
            f'resource "kubernetes_pod" "{name}" {{\n  provider = kubernetes.{name}\n'
            f'  metadata {{\n    name = "{name}"\n  }}\n'
            f'  spec {{\n    container {{\n      name = "c"\n    }}\n  }}\n}}\n'
        )
    said, _ = adopt(tmp_path, {"infra/main.tf": text})
    assert "ash: 1 pool, 1 workload\n  elm: 1 pool, 1 workload\n" in said


def test_each_workspace_is_a_cluster_with_its_own_pools(tmp_path):
    groups = (
        GROUP.replace('"main"', f'"{name}"').replace("{", f'{{\n  count = terraform.workspace == "{name}" ? 1 : 0')
        for name in ("red", "blue")
    )
    said, _ = adopt(tmp_path, {"infra/main.tf": "".join(groups), "apps/w.yaml": workload("w")})
    assert [each.workspace for each in read_settings(tmp_path, None).clusters] == ["blue", "red"]
    assert "blue: 1 pool, 1 workload\n" in said


def test_init_leaves_nothing_to_warn_of(tmp_path):
    leftovers = {
        "apps/one/w.yaml": workload("w"),
        "modules/unused/main.tf": RELEASE,
        "tools/class.yaml": "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, value: 1}",
    }
    said, report = adopt(tmp_path, TWO | leftovers)
    assert "unassigned" not in said and report["summary"]["warnings"] == 0


def test_a_check_with_no_configuration_pairs_as_init_does(tmp_path):
    write(tmp_path, TWO | {"apps/one/w.yaml": workload("w", "nodeSelector: {lane: elm}")})
    first = json.loads(podfit(tmp_path, "check", "--format=json").stdout)
    assert first["summary"]["errors"] == 1 and first["findings"] == adopt(tmp_path, {})[1]["findings"]


def test_the_only_root_with_pools_serves_every_environment(tmp_path):
    files = {f"apps/{stage}/web.yaml": deployment() for stage in ("production", "staging")}
    assert proposed(tmp_path, files | {"infra/main.tf": GROUP}) == (
        {"production": ["apps/production", "infra"], "staging": ["apps/staging", "infra"]},
        [],
    )


@pytest.mark.parametrize(("folder", "errors"), [("apps", 2), ("tutorials", 0)])
def test_a_sample_may_be_for_none_of_the_clusters(tmp_path, folder, errors):
    _, report = adopt(tmp_path, TWO | {f"{folder}/w.yaml": workload("w", "nodeSelector: {lane: nowhere}")})
    assert report["summary"]["errors"] == errors
