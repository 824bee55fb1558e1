"""A source line is shown without the secrets that share it."""

import json

import pytest

from podfit.model.location import Span
from podfit.model.reporting.excerpts import excerpt
from tests.support.repository import podfit, write

CONFIG = "inventory: complete\npools: [{name: web, labels: {lane: web}}]\n"


def shown(line, marked):
    start = line.index(marked) + 1
    return excerpt(Span("a", 1, start, start + len(marked), line))


@pytest.mark.parametrize(
    "line",
    [
        "{lane: gpu, env: [{name: A, value: hush}]}",
        "{env: [{value: hush, name: A}], lane: gpu}",
        "{lane: gpu, args: [-p, 'hush']}",
        "values: {lane: gpu, db: {login: hush}}",
        '{"stringData":{"type":"hush"},"a":{lane: gpu}}',
        "  login: hush, lane: gpu,",
        "lane: gpu  # password: hush",
        "lane: gpu  # from https://bot:hush@example.test/a",
        "lane: gpu  # https://example.test/a?sig=hush",
        "lane: gpu  # kubeadm join --token hush",
        'a = { lane: gpu, set = [{ name = "adminPassword", value = "hush" }] }',
        'make({lane: gpu, apiKey: "a \\" hush"})',
        "{lane: gpu, data: {a: " + "hush" * 500 + "}}",
        "{data: {a: " + "hush" * 500 + "}, lane: gpu}",
    ],
    ids=range(14),
)
def test_a_secret_is_hidden_and_the_place_is_not(line):
    parts = shown(line, "lane: gpu")
    assert ("hush" in "".join(parts), parts.marked) == (False, "lane: gpu")


@pytest.mark.parametrize(
    ("line", "safe"),
    [
        ("repoURL: https://bot:hush@example.test/a", "repoURL: https://***@example.test/a"),
        ("- {name: a, env: [{name: B, value: hush}]}", "- {name: a, env: [{name: B, value: ***}]}"),
        ("  password: hush hush", "  password: *** ***"),
    ],
)
def test_a_secret_is_hidden_within_the_place_too(line, safe):
    assert "".join(shown(line, line)) == safe


@pytest.mark.parametrize(
    "line",
    [
        "nodeSelector: {lane: gpu, team: shop}  # the fast ones",
        "tolerations: [{key: a, operator: Equal, value: b, effect: NoSchedule}]",
        "metadata: {name: web, namespace: shop}",
        'instance_types = ["m5.large", "m6i.large"]',
        "url: ssh://git@example.test/a",
        "lane: {{ .Values.lane | quote }}",
    ],
)
def test_a_line_about_placement_is_whole(line):
    assert "".join(shown(line, line[:3])) == line


def minified(count):
    container = {"name": "a", "image": "a", "env": [{"name": "A", "value": "hush"}]}
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": {"nodeSelector": {"lane": "gpu"}, "containers": [container]}}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "hush"}}
    items = [each for n in range(count) for each in (secret, pod | {"metadata": {"name": f"p{n}"}})]
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, separators=(",", ":"))


@pytest.mark.parametrize("command", ["check", "check --format markdown", "graph --format html", "export --workloads"])
def test_no_output_and_no_cache_entry_has_the_rest_of_a_minified_file(tmp_path, monkeypatch, command):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    repo = write(tmp_path / "repo", {".podfit.yaml": CONFIG, "all.json": minified(100)})
    cold = podfit(repo, *command.split()).stdout
    assert "gpu" in cold and "hush" not in cold
    kept = b"".join(each.read_bytes() for each in tmp_path.glob("cache/podfit-*"))
    assert b"hush" not in kept and len(kept) < 1_000_000


def test_excerpts_from_the_cache_are_those_of_a_cold_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    repo = write(tmp_path / "repo", {".podfit.yaml": CONFIG, "all.json": minified(3)})
    podfit(repo, "check", "--format", "json")
    assert podfit(repo, "check").stdout == podfit(repo, "check", "--no-cache").stdout
