"""A run with the cache gives what a run without it gives, whatever changed in between."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.repositories import write_repository
from podfit.engine.check import check
from podfit.engine.project import Request, open_project
from podfit.report import render
from podfit.sources.files import plain
from tests.support.repository import ROOT, podfit, write

CUSTOM = """
apiVersion: example.com/v1
kind: Worker
metadata: {name: custom}
spec: {pod: {spec: {nodeSelector: {tier: "${TIER}"}, containers: [{name: a, image: a}]}}}
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def repository(tmp_path, cache):
    write_repository(tmp_path / "repository", 150)
    for example in ("rollout-freeze", "small-node"):
        shutil.copytree(ROOT / "examples" / example / "broken", tmp_path / "repository" / example)
    invalid = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {tolerations: [{effect: NoScedule}]}\n"
    files = {"torn.yaml": "apiVersion: v1\nkind: Pod\n  a: [", "latin.yaml": b"apiVersion: v1\nkind: Pod\n\xe9"}
    return write(tmp_path / "repository", files | {"invalid.yaml": invalid, "custom.yaml": CUSTOM})


def report(folder, *, use_cache):
    found = check(open_project(Request(cwd=folder, use_cache=use_cache)))
    return render(found, "text", notes=True) + render(found, "sarif")


def test_each_change_shows_as_it_does_without_the_cache(repository):
    service = repository / "services/group-0/svc-0.yaml"
    kinds = "inventory: complete\nkinds: [{kind: Worker, template: spec.pod}]\n"
    changes = [
        lambda: None,
        lambda: service.write_text(service.read_text().replace("tier-0", "tier-1")),
        lambda: service.rename(service.with_name("moved.yaml")),
        (repository / "nodes/tier-1.yaml").unlink,
        lambda: write(repository, {".podfit.yaml": kinds}),
        lambda: write(repository, {".podfit.yaml": kinds + "variables: {TIER: nowhere}"}),
    ]
    seen = set()
    for change in changes:
        change()
        cold = report(repository, use_cache=False)
        assert [report(repository, use_cache=True) for _ in range(2)] == [cold, cold]
        seen.add(cold)
    assert len(seen) == len(changes)


def test_only_the_changed_batch_is_parsed_again(repository, monkeypatch):
    report(repository, use_cache=True)
    parsed, parse = [], plain.parse_manifests
    monkeypatch.setattr(plain, "parse_manifests", lambda name, *a, **k: parsed.append(name) or parse(name, *a, **k))
    report(repository, use_cache=True)
    assert parsed == []
    write(repository, {"services/group-3/new.yaml": CUSTOM})
    report(repository, use_cache=True)
    assert "services/group-3/new.yaml" in parsed
    assert len(parsed) < 100


def test_runs_side_by_side_and_a_damaged_cache(repository, cache):
    cold = podfit(repository, "check", "--no-cache").stdout
    assert not cache.exists()
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: podfit(repository, "check").stdout, range(3))) == {cold}
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert podfit(repository, "check").stdout == cold
