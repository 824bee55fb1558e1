"""A change to what no program could render has no answer. Any other change still has one."""

import shutil

import pytest

from podfit.sources import limits
from tests.engine.review.test_charts_that_stop import FETCHED, LOCAL
from tests.sources.renderers.support import chart, deployment, patch
from tests.support.repository import podfit

TEMPLATE, SPARE = "charts/web/templates/deployment.yaml", "charts/web/templates/_spare.tpl"
RELEASE = chart() | {
    "helmfile.yaml": "releases: [{name: web, chart: ./charts/web, values: [env/prod.yaml]}]",
    "env/prod.yaml": "replicaCount: 3",
    SPARE: "",
    "charts/web/README.md": "a",
    "charts/web/icon.png": "a",
    "charts/web/files/zones.txt": "a",
}
OVERLAY = {
    "base/kustomization.yaml": "resources: [web.yaml]",
    "base/web.yaml": deployment(),
    "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: pool.yaml}]",
    "prod/pool.yaml": patch(),
}
HELMFILE = {
    "ops/helmfile.yaml.gotmpl": "releases:\n{{ if true }}\n"
    "- {name: a, chart: r/a, values: ['../env/{{ .Environment.Name }}.yaml']}\n{{ end }}\n",
    "env/default.yaml": "replicas: 1  # ../README.md",
    "README.md": "a",
}
APPSET = """\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all}
spec:
  goTemplate: true
  generators: [{list: {elements: [{app: ONE}]}}]
  template: {metadata: {name: a}, spec: {source: {repoURL: "https://git.example.invalid/a", path: "{{ lower .app }}"}}}
"""
JSONNET = {"j/main.jsonnet": "import 'a.libsonnet'", "j/a.libsonnet": "{apiVersion: 'v1', kind: 'Pod'}"}
TERRAFORM = {
    "infra/main.tf": 'variable "n" {}\nresource "helm_release" "a" {\n  name = upper(var.n)\n  chart = "a"\n'
    '  values = [file("${path.module}/../env/a.yaml")]\n}\n',
    "infra/terraform.tfvars": 'n = "one"\n',
    "env/a.yaml": "replicas: 1",
}


@pytest.fixture
def only_git(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def answers(repo, files, file, old, new):
    """Whether an unrelated change has an answer, and then whether this one has. Without `old`, it deletes the file."""
    repo.start(files).edit("checkout.yaml", "replicas: 3", "replicas: 2")
    unrelated = not repo.review().unanswered
    if old:
        repo.edit(file, old, new)
    else:
        (repo.root / file).unlink()
    return unrelated, not repo.review().unanswered


@pytest.mark.parametrize(
    ("files", "change"),
    [
        (RELEASE, (TEMPLATE, "high", "low")),
        (RELEASE, ("env/prod.yaml", "3", "4")),
        (RELEASE, ("charts/web/files/zones.txt", "a", "b")),
        (RELEASE, ("env/prod.yaml", None, None)),
        (RELEASE, (SPARE, None, None)),
        (chart() | {"main.tf": LOCAL["main.tf"]}, ("main.tf", "good", "bad")),
        (
            chart("pulled/web") | {"a.yaml": FETCHED["flux.yaml"], ".podfit.yaml": "chartFolders: [pulled]"},
            ("a.yaml", "good", "bad"),
        ),
        (OVERLAY, ("base/web.yaml", "nginx", "httpd")),
        (OVERLAY, ("prod/pool.yaml", "gpu", "cpu")),
        (OVERLAY, ("prod/kustomization.yaml", None, None)),
        (HELMFILE, ("ops/helmfile.yaml.gotmpl", "r/a", "r/b")),
        (HELMFILE, ("env/default.yaml", "1", "2")),
        (HELMFILE, ("ops/helmfile.yaml.gotmpl", None, None)),
        ({"set.yaml": APPSET}, ("set.yaml", "ONE", "TWO")),
    ],
)
def test_a_program_is_missing(repo, only_git, files, change):
    assert answers(repo, files, *change) == (True, False)


@pytest.mark.parametrize(
    ("files", "change"),
    [
        (JSONNET, ("j/a.libsonnet", "Pod", "Node")),
        (TERRAFORM, ("infra/terraform.tfvars", "one", "two")),
        (TERRAFORM, ("env/a.yaml", "1", "2")),
        (TERRAFORM, ("infra/main.tf", None, None)),
    ],
)
def test_a_program_runs_out_of_time(repo, monkeypatch, files, change):
    monkeypatch.setattr(limits, "RENDER_SECONDS", 0)
    assert answers(repo, files, *change) == (True, False)


def test_a_chart_that_is_not_downloaded_is_still_judged_by_its_values(repo, only_git):
    assert answers(repo, {"a.yaml": FETCHED["flux.yaml"]}, "a.yaml", "good", "bad") == (True, True)


def test_the_exit_code_is_2_and_the_cause_is_not_called_known(repo, only_git):
    repo.start(RELEASE).edit(TEMPLATE, "high", "low")
    done = podfit(repo.root, "check", "--base", "base")
    assert done.returncode == 2
    assert "helm is not installed" in done.stdout and "charts/web/Chart.yaml" in done.stderr
