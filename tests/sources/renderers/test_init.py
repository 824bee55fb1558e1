import pytest
from click.testing import CliRunner

from podfit.cli.init import command
from podfit.engine.discovery.layout import propose_layout
from podfit.readers.config import read_settings
from podfit.sources.files.workspace import Workspace
from tests.sources.renderers.support import NODE_POOL, chart, deployment
from tests.sources.renderers.test_argo import application
from tests.support.repository import write

GROUP = 'resource "aws_eks_node_group" "main" {\n  node_group_name = "main"\n}\n'
EKSCTL = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: %s}\n"


def proposed(folder, files):
    layout = propose_layout(Workspace(write(folder, files), folder))
    return {cluster.name: list(cluster.paths) for cluster in layout.clusters}, list(layout.unassigned)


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
        "production": ["app/overlays/prod", "tf/envs/production", "charts/web"],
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
        {"east": ["eks/a.yaml", "eks/a2.yaml", "apps"], "west": ["eks/b.yaml", "apps"]},
        [],
    )


def test_applications_are_grouped_by_destination(tmp_path):
    files = {"pools/burst.yaml": NODE_POOL}
    for name in ("east", "west"):
        files |= {
            f"argo/{name}.yaml": [application(name, f"https://{name}:6443", path="web")],
            "web/w.yaml": deployment(),
        }
    assert proposed(tmp_path, files) == ({"east": ["argo/east.yaml", "pools"], "west": ["argo/west.yaml", "pools"]}, [])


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
