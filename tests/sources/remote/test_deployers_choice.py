"""Each deployer has its own rules for which version it takes."""

import subprocess
from pathlib import Path

import pytest

from tests.sources.remote.test_fetch import SLIP, application, archive, errors, repository, run  # noqa: F401
from tests.sources.renderers.support import chart, deployment
from tests.support.repository import write


def flux(kind, spec, release):
    source = f"{{kind: {kind}, name: s}}"
    text = (
        f"{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}, metadata: {{name: s}}, spec: {spec}}}\n---\n"
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\n"
        f"spec: {{{release.replace('SOURCE', source)}, values: {SLIP}}}"
    )
    write(Path(), {"flux.yaml": text})


def is_caught():
    return run("fetch")[0] == 0 and [each.split()[0] for each in errors()] == ["unsatisfiable-affinity"]


@pytest.mark.parametrize(
    ("ref", "tag"),
    [
        ("{}", "latest"),
        ("{tag: stable}", "stable"),
        ("{semver: 1.x}", "v1.4.0"),
        ("{semver: 1.4.0}", "v1.4.0"),
        ("{semver: '>=1.0.0-0', semverFilter: '-rc'}", "2.0.0-rc.1"),
    ],
)
def test_flux_takes_the_tag_that_its_source_names(server, ref, tag):
    for each in ("latest", "stable", "v1.4.0", "2.0.0-rc.1", "3.0.0"):
        server.push("web", each, archive())
    flux("OCIRepository", f'{{url: "oci://{server.host}/charts/web", ref: {ref}}}', "chartRef: SOURCE")
    assert is_caught()
    assert [each for each in server.requests if "/manifests/" in each] == [f"/v2/charts/web/manifests/{tag}"]


def test_a_branch_may_be_named_like_a_range(server):
    url = server.commit("web", chart("web"))
    for step in (["branch", "1.x"], ["update-server-info"]):
        subprocess.run(["git", *step], cwd=server.folder / "web", check=True)
    flux("GitRepository", f'{{url: "{url}", ref: {{branch: 1.x}}}}', "chart: {spec: {chart: web, sourceRef: SOURCE}}")
    assert is_caught()


def test_argo_appends_no_chart_to_an_oci_url(server):
    server.push("web", "1.0.0", archive())
    application(f"oci://{server.host}/charts/web")
    assert is_caught()


@pytest.mark.parametrize(("answers", "status"), [([429, 503], 0), ([503] * 3, 2)])
def test_a_busy_server_is_asked_again_but_not_for_ever(server, answers, status):
    server.publish("web", "1.0.0", archive())
    server.busy = answers
    application(server.url)
    assert run("fetch")[0] == status


def test_terraform_names_a_chart_by_its_url(server):
    server.publish("web", "1.0.0", archive())
    arguments = f'name = "web"\nchart = "{server.url}/web-1.0.0.tgz"\nvalues = ["{SLIP}"]'
    write(Path(), {"main.tf": f'resource "helm_release" "web" {{\n{arguments}\n}}\n'})
    assert is_caught()


@pytest.mark.parametrize("path", ["files/web.yaml/raw?ref=main", "team/app/base"])
def test_kustomize_asks_for_a_file_and_then_clones(server, path):
    web = deployment(pod="nodeSelector: {pool: genral}")
    write(server.folder, {"files/web.yaml/raw": web})
    server.commit("made", {"base/kustomization.yaml": "resources: [web.yaml]", "base/web.yaml": web})
    (server.folder / "team").mkdir()
    (server.folder / "team/app").symlink_to(server.folder / "made/.git")
    write(Path(), {"app/kustomization.yaml": f'resources: ["{server.url}/{path}"]'})
    assert is_caught()
