"""A password or token in a URL reaches no output and no stored file, whichever kind of file names it."""

from pathlib import Path

import pytest

from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.report import FORMATS
from tests.sources.remote.test_fetch import POOLS, run
from tests.sources.renderers.support import chart, deployment
from tests.support.repository import write

SOURCES = {
    "helmfile/helmfile.yaml": """
        repositories: [{name: own, url: "URL"}]
        helmfiles: ["git::URL"]
        bases: ["URL"]
        releases:
          - {name: a, chart: ../charts/web, values: ["URL"]}
          - {name: b, chart: "URL"}
          - {name: c, chart: "git::URL"}
          - {name: d, chart: own/web}
        """,
    "argo.yaml": """
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: a}
        spec:
          sources:
            - {repoURL: "URL", chart: web, targetRevision: 1.0.0, helm: {valueFiles: ["URL"]}}
            - {repoURL: "URL", path: web, helm: {releaseName: b}}
            - {repoURL: "URL", helm: {releaseName: c}}
            - {repoURL: "URL", path: elsewhere}
        """,
    "flux.yaml": """
        apiVersion: source.toolkit.fluxcd.io/v1
        kind: HelmRepository
        metadata: {name: own}
        spec: {url: "URL"}
        ---
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: flux}
        spec: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: own}}}}
        """,
    "overlay/kustomization.yaml": """
        resources: ["URL", "git::URL"]
        transformers: ["URL"]
        helmCharts: [{name: web, repo: "URL", valuesFile: "URL"}]
        """,
    "patched/kustomization.yaml": 'resources: [../app.yaml]\npatches: [{path: "URL"}]',
    "needs/Chart.yaml": 'apiVersion: v2\nname: needs\nversion: 1.0.0\ndependencies: [{name: db, repository: "URL"}]',
    "terraform/main.tf": """
        module "nodes" { source = "git::URL" }
        resource "helm_release" "a" {
          name  = "a"
          chart = "URL"
        }
        """,
}


@pytest.mark.parametrize(
    "url",
    [
        "http://bot:CANARY@HOST/team/repo.git//web",
        "http://CANARY@HOST/web.tgz",
        "http://bot:x/CANARY@HOST",
        "http://bot:CANARY?x@HOST/a/b",
        "http://HOST/web.tgz?t=CANARY",
        "oci://bot:CANARY@HOST/charts",
    ],
)
def test_no_output_or_stored_file_holds_one(server, tmp_path, tmp_path_factory, monkeypatch, url):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(cache))
    files = {name: text.replace('URL"', url.replace("HOST", server.host) + '"') for name, text in SOURCES.items()}
    monkeypatch.chdir(write(tmp_path, files | chart() | {".podfit.yaml": POOLS, "app.yaml": deployment("app")}))
    commands = [("check", "--format", name) for name in FORMATS]
    commands += [("check", "--strict", "--allow-remote"), ("fetch",), ("fetch", "--only", server.host + "/none")]
    commands += [("export", "--workloads"), ("graph", "--format", "html"), ("check", "--write-baseline", "known.json")]
    outputs = {command: run(*command)[1] for command in commands}
    assert server.host in outputs["fetch",] and "internal error" not in str(outputs)
    leaks = [f"{each}: {line}" for each in outputs for line in outputs[each].splitlines() if "CANARY" in line]
    assert not leaks, "\n".join(leaks)
    stored = [Path("known.json"), *cache.rglob("*"), *server.store.rglob("*")]
    assert [file for file in stored if file.is_file() and b"CANARY" in file.read_bytes()] == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://bot:p@ss@a.test/x, by me@b.test", "at https://a.test/x, by me@b.test"),
        ("github.com/org/app?sshkey=abc&ref=v1: absent", "github.com/org/app?ref=v1: absent"),
        ("oci://a.test:5000/web@sha256:ab", "oci://a.test:5000/web@sha256:ab"),
        ("is it https://a.test/x? has(a)?b==c:d", "is it https://a.test/x? has(a)?b==c:d"),
    ],
)
def test_the_rest_of_the_text_stays(text, shown):
    assert with_bare_urls(text) == shown


def test_a_link_for_the_reader_keeps_its_page():
    assert with_bare_urls("https://a.test/wiki?page=7&token=abc", keep_links=True) == "https://a.test/wiki?page=7"
