import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from podfit.cli import group
from podfit.engine.check import check
from podfit.engine.project import open_project
from podfit.engine.request import Request
from tests.sources.remote.server import packed
from tests.sources.renderers.support import chart, deployment
from tests.support.repository import write

POOLS = "inventory: complete\npools: [{name: general, labels: {pool: general}, min: 2, max: 2}]\n"
SLIP = "{nodeSelector: {pool: genral}}"


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {".podfit.yaml": POOLS}))


def archive(version="1.0.0", name="web", **files):
    described = {f"{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: {version}\n"}
    return packed(chart(name) | described | {f"{name}/{path}": text for path, text in files.items()})


def application(repository, source="chart: web", version="1.0.0", name="shop", values=SLIP):
    """Its values are on line 9."""
    text = f"""
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {{name: {name}}}
        spec:
          source:
            repoURL: "{repository}"
            {source}
            targetRevision: "{version}"
            helm: {{valuesObject: {values}}}
        """
    write(Path(), {f"{name}.yaml": text})


def run(*arguments):
    result = CliRunner().invoke(group, arguments)
    return result.exit_code, result.output


def errors(**request):
    results = check(open_project(Request(cwd=Path.cwd(), use_cache=True, **request))).results
    return [
        f"{each.rule} {each.place.span.file}:{each.place.span.line}"
        for each in results
        if each.severity.name == "ERROR"
    ]


CAUGHT = ["unsatisfiable-affinity shop.yaml:9"]


def test_after_one_fetch_a_check_renders_the_chart_with_no_network(server):
    server.publish("web", "1.0.0", archive(**{"values.schema.json": f'{{"$ref": "{server.url}/schema.json"}}'}))
    application(server.url)
    code, output = run("check", "--strict")
    assert (code, server.requests) == (2, [])
    assert "warning[unchecked-input]" in output and "podfit fetch" in output
    assert run("fetch") == (0, f"Downloaded {server.url}/web 1.0.0\n1 downloaded, 0 already there, 0 failed.\n")
    assert set(server.requests) == {"/index.yaml", "/web-1.0.0.tgz"}
    server.requests.clear()
    assert errors() == CAUGHT
    assert run("fetch") == (0, "0 downloaded, 1 already there, 0 failed.\n")
    assert server.requests == []


def test_allow_remote_fills_the_same_store(server):
    server.publish("web", "1.0.0", archive())
    application(server.url)
    assert errors(allow_remote=True) == errors() == CAUGHT


def test_a_range_takes_the_newest_fetched_version_and_says_which(server):
    application(server.url, version="1.x")
    for version in ("1.0.0", "1.2.0"):
        server.publish("web", version, archive(version))
        assert f"1.x ({version})" in run("fetch")[1]
    server.publish("web", "2.0.0", archive("2.0.0"))
    server.requests.clear()
    assert "0 downloaded" in run("fetch")[1]
    assert server.requests == ["/index.yaml"]
    assert "1.2.0" in run("check")[1]


@pytest.mark.parametrize("form", ["tag", "range", "digest", "argo"])
def test_a_chart_in_a_registry(server, form):
    digest = server.push("web", "1.0.0", archive())
    version = {"range": "^1", "digest": digest}.get(form, "1.0.0")
    if form == "argo":
        application(f"oci://{server.host}/charts/web", "path: .")
    else:
        application(f"{server.host}/charts", version=version)
    assert run("fetch")[0] == 0
    assert errors() == CAUGHT


@pytest.mark.parametrize("revision", ["v1.0.0", "main", "1.*", "HEAD", "short commit"])
def test_a_chart_in_git_with_a_dependency_of_its_own(server, revision):
    server.publish("cache", "1.0.0", archive(name="cache"))
    needs = f"dependencies: [{{name: cache, version: 1.x, repository: '{server.url}'}}]"
    url = server.commit("charts", chart("deploy/web", needs) | {"deploy/web/templates/deployment.yaml": ""}, "v1.0.0")
    if revision == "short commit":
        revision = (server.folder / "charts/.git/refs/heads/main").read_text()[:9]
    application(url, "path: deploy/web", revision, values=f"{{cache: {SLIP}}}")
    assert "2 downloaded" in run("fetch")[1]
    assert errors() == CAUGHT


def test_a_local_charts_dependency_takes_its_locked_version(server):
    for version in ("1.0.0", "1.1.0"):
        server.publish("cache", version, archive(version, "cache"))
    files = chart(extra=f"dependencies: [{{name: cache, alias: db, version: 1.x, repository: '{server.url}'}}]")
    files["charts/web/Chart.lock"] = "dependencies: [{name: cache, version: 1.0.0}]"
    files["charts/web/values.yaml"] = f"db: {SLIP}"
    files["charts/web/templates/deployment.yaml"] = deployment("own")
    write(Path(), files | {".podfit.yaml": POOLS + "helmValues: {charts/web: [prod.yaml]}", "prod.yaml": "a: b"})
    assert "cache 1.0.0" in run("fetch")[1]
    assert errors() == ["unsatisfiable-affinity charts/web/values.yaml:1"]


def test_a_failed_download_is_named_and_does_not_stop_the_others(server):
    server.publish("web", "1.0.0", archive())
    server.publish("forged", "1.0.0", archive(name="forged"), digest="0" * 64)
    application(server.url)
    for name in ("forged", "absent"):
        application(server.url, f"chart: {name}", name=name)
    code, output = run("fetch")
    assert code == 2
    assert f"Could not download {server.url}/forged 1.0.0: the archive does not have the digest" in output
    assert f"Could not download {server.url}/absent 1.0.0: the repository has no such chart" in output
    assert errors() == CAUGHT
    code, output = run("check", "--allow-remote", "--strict")
    assert code == 2 and "a download failed" in output


@pytest.mark.parametrize("damaged", ["chart.tgz", "entry.json"])
def test_a_damaged_entry_is_never_used_and_is_fetched_again(server, damaged):
    server.publish("web", "1.0.0", archive())
    application(server.url)
    run("fetch")
    next(server.store.rglob(damaged)).write_bytes(archive("9.9.9"))
    assert errors() == []
    assert "1 downloaded" in run("fetch")[1]
    assert errors() == CAUGHT


def test_credentials_are_helms_own_and_are_never_shown_or_stored(server):
    server.publish("web", "1.0.0", archive())
    server.login = "user:hunter2"
    application(server.url)
    assert run("fetch")[0] == 2
    login = ["--username=user", "--password=hunter2"]
    subprocess.run(["helm", "repo", "add", "private", server.url, *login], check=True, capture_output=True)
    assert run("fetch")[0] == 0
    shutil.rmtree(server.store)
    for password, code in (("wrong-password", 2), ("hunter2", 0)):
        application(f"http://user:{password}@{server.host}", values="{}")
        outputs = [run("check", "--format=json"), run("check", "--allow-remote", "--format=json"), run("fetch")]
        assert outputs[-1][0] == code and password not in str(outputs)
    assert not any(b"hunter2" in file.read_bytes() for file in server.store.rglob("*") if file.is_file())


def test_the_stores_folder_keeps_a_gitignore_that_it_has(server):
    write(server.store, {".gitignore": "mine\n"})
    server.publish("web", "1.0.0", archive())
    application(server.url)
    assert (run("fetch")[0], (server.store / ".gitignore").read_text()) == (0, "mine\n")


def test_only_limits_the_addresses(server):
    server.publish("web", "1.0.0", archive())
    application(server.url)
    code, output = run("fetch", "--only", f"{server.url}/other")
    assert (code, server.requests) == (0, [])
    assert f"Left out by --only: {server.url}/web 1.0.0" in output


def test_base_fetches_the_other_side_too(server):
    for version in ("1.0.0", "2.0.0"):
        server.publish("web", version, archive(version))
    application(server.url)
    for step in (
        ["init", "-q"],
        ["add", "-A"],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm."],
    ):
        subprocess.run(["git", *step], check=True)
    application(server.url, version="2.0.0")
    assert "2 downloaded" in run("fetch", "--base", "HEAD")[1]
    assert run("check", "--base", "HEAD")[0] == 0


def test_a_warm_check_runs_helm_only_for_the_release_that_changed(server, tmp_path_factory, monkeypatch):
    server.publish("web", "1.0.0", archive())
    for name in ("a", "b", "c"):
        application(server.url, name=name, values="{}")
    log, spy = tmp_path_factory.mktemp("log") / "runs", tmp_path_factory.mktemp("bin") / "helm"
    spy.write_text(f'#!/bin/sh\necho "$*" >> {log}\nexec {shutil.which("helm")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", str(spy.parent), prepend=":")
    run("fetch")
    log.write_text("")
    application(server.url, name="b")
    assert len(errors()) == 1
    assert {line.split()[-2] for line in log.read_text().splitlines()} == {"b"}


@pytest.mark.parametrize("packing", ["packed", "unpacked"])
def test_chart_folders_serve_a_machine_with_no_network(server, packing):
    pulled = {"pulled/web-1.0.0.tgz": archive()} if packing == "packed" else chart("pulled/web")
    write(Path(), pulled | {".podfit.yaml": POOLS + "chartFolders: [pulled]"})
    application(server.url)
    assert errors() == CAUGHT
    assert "Coverage: 1 cluster, 1 pool, 1 workload\n" in run("check")[1]
    application(server.url, version="2.0.0")
    assert (errors(), server.requests) == ([], [])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (packed({"web/Chart.yaml": "name: web", "web/../../outside": "x"}), "outside the chart's folder"),
        (b"<html>Not found</html>", "is not a packed chart"),
        (archive(**{"templates/large.yaml": "#" * (5 * 2**20 + 1)}), "templates/large.yaml is larger than 5 MiB"),
    ],
    ids=["path", "no archive", "large template"],
)
def test_a_bad_chart_is_reported_and_its_values_are_still_read(server, content, said):
    server.publish("web", "1.0.0", content)
    application(server.url)
    output = run("check", "--allow-remote")[1]
    assert said in output and "warning[unsatisfiable-affinity]" in output
