"""`fetch --only` and `--hosts-of`, and who is shown a login."""

import base64
import json
import subprocess
from pathlib import Path

import pytest

from podfit.sources.remote.addresses import ChartAddress
from podfit.sources.remote.allowed import parse_prefix
from podfit.sources.remote.urls import parse_url
from tests.integrations.steps import commit, git
from tests.sources.remote.server import TOKEN, serving
from tests.sources.remote.test_fetch import CAUGHT, POOLS, application, archive, errors, run
from tests.sources.renderers.support import chart, deployment
from tests.support.repository import write


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {".podfit.yaml": POOLS}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / ".docker"))


@pytest.fixture
def other(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("other")) as running:
        yield running


@pytest.mark.parametrize(
    ("prefix", "allowed"),
    [("https://example.com", True), ("example.com/charts/", True), ("https://example.co", False), ("oci://", False)],
)
def test_a_prefix_stands_for_whole_parts_of_an_address(prefix, allowed):
    assert parse_prefix(prefix).covers(ChartAddress("https://example.com/charts", "web").url) is allowed


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("https://bot:pw@A.test/team/x", True),
        ("git@a.test:team/x.git", True),
        ("ssh://git@a.test/team.git", True),
        ("oci://a.test/team/x", True),
        ("https://b.test?@a.test/team/x", False),
        ("https://b.test#@a.test/team/x", False),
        ("https://a.test:x@b.test/team/x", False),
        ("a.test@b.test:team/x", False),
        ("https://a.test/teams/x", False),
        ("https://a.test/team/..", False),
        ("https://a.test/team/%2e%2e/x", False),
        ("https://a.test/team/%252e%252e/x", False),
        ("https://a.test/team/..;/x", False),
        ("ssh://b.test%2f@a.test/team/x", False),
        ("ssh://a.test/team/x@%5Bb.test%5D/y", False),
        ("git@a.test:team/x@[b.test]:y", False),
    ],
)
def test_no_spelling_passes_for_another_host_or_folder(address, allowed):
    url = parse_url(address)
    assert bool(url and parse_prefix("a.test/team").covers(url)) is allowed


def test_a_prefix_that_is_no_address_is_refused():
    code, output = run("fetch", "--only", "")
    assert code == 2 and "--only takes the start of an address" in output


@pytest.mark.parametrize("mark", ["?@", "#@"])
@pytest.mark.parametrize(("scheme", "source"), [("http", "chart: web"), ("oci", "chart: web"), ("http", "path: web")])
def test_an_address_is_judged_and_stored_as_the_host_that_is_asked(server, other, scheme, source, mark):
    other.publish("web", "1.0.0", archive())
    folder = "/web" * (scheme == "oci")
    application(f"{scheme}://{other.host}{mark}{server.host}{folder or '/'}", source)
    run("fetch", "--only", server.host)
    assert other.requests == server.requests == []
    run("fetch")
    application(f"{scheme}://{server.host}{folder}", source)
    assert "is not downloaded" in run("check")[1]


def _lead_on(way, server, other):
    """Writes a repository that names only `server`, which leads to `other`."""
    for each in (server, other):
        each.publish("web", "1.0.0", archive())
        each.push("web", "1.0.0", archive())
    application(f"{server.host}/charts" if way.startswith("registry") else server.url)
    match way:
        case "index redirect":
            server.redirects["/index"] = f"{other.url}/index"
        case "archive redirect":
            server.redirects["/web"] = f"{other.url}/web"
        case "index link" | "index link to a registry":
            link = f"{other.url}/web-1.0.0.tgz" if way == "index link" else f"oci://{other.host}/charts/web:1.0.0"
            server.publish("web", "2.0.0", archive(), link=link)
            application(server.url, version="2.0.0")
        case "registry redirect":
            server.redirects["/v2/charts/web/blobs"] = f"{other.url}/v2/charts/web/blobs"
        case "registry realm":
            server.realm = f"{other.url}/token"
            write(other.folder, {"token": json.dumps({"token": TOKEN})})
        case "git redirect":
            other.commit("charts", chart("web"))
            server.redirects["/old.git"] = f"{other.url}/charts.git"
            application(f"{server.url}/old.git", "path: web", "main")
        case "dependency":
            needs = f"dependencies: [{{name: web, version: 1.0.0, repository: '{other.url}'}}]"
            application(server.commit("charts", chart("site", needs)), "path: site", "main")
        case "file redirect":
            write(other.folder, {"app.yaml": deployment("app")})
            server.redirects["/app"] = f"{other.url}/app"
            write(Path(), {"base/kustomization.yaml": f"resources: ['{server.url}/app.yaml']"})


@pytest.mark.parametrize(
    "way",
    [
        *("index redirect", "archive redirect", "index link", "index link to a registry"),
        *("registry redirect", "registry realm", "git redirect", "dependency", "file redirect"),
    ],
)
def test_the_limit_holds_wherever_a_server_leads(server, other, way):
    _lead_on(way, server, other)
    code, output = run("fetch", "--only", server.host)
    assert (code, other.requests) == (0 if way == "dependency" else 2, [])
    assert other.host in output
    code, output = run("fetch", "--only", server.host, "--only", other.host)
    assert code == 0 and other.requests, output
    assert errors() == CAUGHT


def test_git_is_not_sent_to_another_store_of_objects(server, other):
    other.commit("charts", chart("web"))
    refs = (other.folder / "charts.git/info/refs").read_text()
    files = {"info/refs": refs, "HEAD": "ref: refs/heads/main\n"}
    write(server.folder / "thin.git", files | {"objects/info/http-alternates": f"{other.url}/charts.git/objects\n"})
    git(Path(), "config", "--global", "http.followRedirects", "true")
    application(f"{server.url}/thin.git", "path: web", "main")
    assert (run("fetch", "--only", server.host)[0], other.requests) == (2, [])


def test_a_charts_name_cannot_stand_for_another_repository(server):
    server.publish("team/web", "1.0.0", archive())
    application(server.url, "chart: team/web")
    assert (run("fetch", "--only", f"{server.url}/team")[0], server.requests) == (2, [])


@pytest.mark.parametrize("way", ["archive redirect", "index link", "registry redirect"])
def test_a_login_is_not_shown_to_the_next_server(server, other, way):
    _lead_on(way, server, other)
    server.login = "user:hunter2"
    file = Path("shop.yaml")
    file.write_text(file.read_text().replace(server.host, f"{server.login}@{server.host}"))
    assert run("fetch")[0] == 0
    assert other.logins == [None]


@pytest.mark.parametrize("kept_by", ["helm", "docker", "a helper"])
def test_a_registrys_token_is_got_with_the_saved_login(server, other, kept_by, tmp_path, monkeypatch):
    _lead_on("registry realm", server, other)
    other.login = "user:hunter2"
    assert run("fetch")[0] == 2
    if kept_by == "helm":
        write(server.folder, {"v2/index.html": "{}"})
        login = ["--plain-http", "--username=user", "--password=hunter2"]
        subprocess.run(["helm", "registry", "login", server.host, *login], check=True, capture_output=True)
    elif kept_by == "docker":
        saved = {"auths": {server.host: {"auth": base64.b64encode(b"user:hunter2").decode()}}}
        write(tmp_path, {".docker/config.json": json.dumps(saved)})
    else:
        helper = """#!/bin/sh\necho '{"Username": "user", "Secret": "hunter2"}'\n"""
        write(tmp_path, {".docker/config.json": '{"credsStore": "own"}', "bin/docker-credential-own": helper})
        (tmp_path / "bin/docker-credential-own").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    assert run("fetch")[0] == 0
    assert errors() == CAUGHT


def test_a_registrys_archive_is_held_to_its_digest(server):
    server.push("web", "1.0.0", archive())
    for blob in (server.folder / "v2/charts/web/blobs").iterdir():
        blob.write_bytes(archive("6.6.6"))
    application(f"{server.host}/charts")
    code, output = run("fetch")
    assert code == 2 and "does not have its digest" in output


@pytest.mark.parametrize("store", ["empty", "filled"])
def test_a_revisions_hosts_include_where_its_own_downloads_lead(server, other, store):
    _lead_on("archive redirect", server, other)
    git(Path(), "init")
    commit(Path())
    if store == "filled":
        run("fetch")
    for each in (server, other):
        each.publish("web", "2.0.0", archive("2.0.0"))
    application(server.url, version="2.0.0")
    assert run("fetch", "--hosts-of", "HEAD")[0] == 0
    assert errors() == CAUGHT


def test_a_revision_that_names_no_host_allows_none(server):
    git(Path(), "init")
    commit(Path())
    application(server.url)
    assert "Left out" in run("fetch", "--hosts-of", "HEAD")[1]
    assert run("fetch", "--hosts-of", "absent")[0] == 2
    assert server.requests == []
