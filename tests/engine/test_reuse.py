"""A run with the cache gives what a run without it gives, whatever changed in between, and does less work."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from podfit.cli.check import command
from podfit.engine import check as checking
from podfit.engine import project
from podfit.engine.request import Request
from podfit.engine.reuse import clusters, results, workers
from podfit.engine.run import run_check
from podfit.report import FORMATS, render
from podfit.sources import limits
from podfit_rules.helpers.examples import LIMITS, workload
from tests.engine.review.history import PINNED, POOLS, TAINT, History
from tests.support.repository import ROOT, podfit, write

NAMES = ("blue", "green", "red")
TOMORROW = date.today() + timedelta(days=1)
CONFIG = f"""\
clusters: {{{", ".join(f"{name}: {{paths: [{name}]}}" for name in NAMES)}}}
ignore:
  - {{rule: unsatisfiable-affinity, object: Deployment/shop/lost, cluster: red, reason: moving, until: {TOMORROW}}}
  - {{rule: pdb-overlap, reason: never used}}
"""
ANNOTATED = workload("idle", "", LIMITS).replace("name: idle,", "name: idle, annotations: {podfit/ignore: 'x: y'},")

pytestmark = pytest.mark.usefixtures("renderers")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def repo(tmp_path, cache, monkeypatch):
    files = {
        "pools.yaml": None,
        "checkout.yaml": None,
        ".podfit.yaml": CONFIG,
        "README.md": "",
        "base/kustomization.yaml": "resources: [checkout.yaml]",
        "base/checkout.yaml": workload("checkout", PINNED, LIMITS),
        "red/lost.yaml": workload("lost", "nodeSelector: {tier: paymnts}", LIMITS),
        "blue/idle.yaml": ANNOTATED,
        "blue/NOTES.md": "",
        "blue/docs/picture.png": "",
    }
    for name in NAMES:
        files |= {f"{name}/pools.yaml": POOLS, f"{name}/shop/kustomization.yaml": "resources: [../../base]"}
    history = History(tmp_path / "repository").start(files)
    monkeypatch.chdir(history.root)
    return history


@pytest.fixture
def read(monkeypatch):
    """The names of the clusters that are read, on either side."""
    names, read_graph = [], project.read_graph
    for module in (project, clusters):
        monkeypatch.setattr(
            module, "read_graph", lambda *given: names.append(given[1].settings.name) or read_graph(*given)
        )
    monkeypatch.setattr(workers, "available", lambda: 1)
    return names


def reports(base=None, *, use_cache=True, cwd=None):
    """Without the cache, every cluster is also read and compared whole."""
    _, report = run_check(Request(use_cache=use_cache, cwd=cwd or Path.cwd()), base, needs_graphs=not use_cache)
    return [render(report, name, notes=True) for name in FORMATS]


def output(*arguments):
    result = CliRunner().invoke(command, ["--notes", *arguments], catch_exceptions=False)
    return result.exit_code, result.output


def test_each_change_shows_as_it_does_without_the_cache(repo, monkeypatch, tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    assert "names no rule" in output()[1] and "1 waived" in output()[1]
    monkeypatch.setattr(workers, "available", lambda: 1)
    changes = [
        lambda: None,
        lambda: repo.write({"green/pools.yaml": POOLS + TAINT}),
        lambda: repo.edit("base/checkout.yaml", "tier: payments", "tier: paymens"),
        lambda: repo.edit("red/shop/kustomization.yaml", "base]", "base, ../../later]"),
        lambda: repo.write({".gitignore": "later"}),
        lambda: repo.write({"later/kustomization.yaml": "resources: [web.yaml]", "later/web.yaml": workload("web")}),
        lambda: repo.move("red/lost.yaml", "green/lost.yaml"),
        lambda: (repo.root / "blue/link.yaml").symlink_to("../green/lost.yaml"),
        lambda: repo.write({"stray/web.yaml": workload("web")}),
        (repo.root / "blue/pools.yaml").unlink,
        lambda: repo.write({".podfit.yaml": CONFIG + "rules: {unused-ignore: error}"}),
        lambda: monkeypatch.setenv("PATH", str(tmp_path)),
    ]
    seen = set()
    for change in changes:
        change()
        cold = reports(use_cache=False)
        assert [reports(), reports()] == [cold, cold]
        assert reports("base") == reports("base", use_cache=False)
        assert output()[1] == output()[1] == cold[0]
        assert cold[0] not in seen, f"change {len(seen)} shows nothing"
        seen.add(cold[0])


@pytest.mark.parametrize("example", sorted(set(os.listdir(ROOT / "examples")) - {"alerts", "rule-pack"}))
def test_the_examples_come_back_from_the_cache_as_they_went_in(cache, example):
    folder = ROOT / "examples" / example
    cold = reports(use_cache=False, cwd=folder)
    assert [reports(cwd=folder), reports(cwd=folder)] == [cold, cold]


def test_only_a_cluster_whose_input_changed_is_read_again(repo, read):
    reports()
    repo.write({"README.md": "words", "green/pools.yaml": POOLS + TAINT})
    reports()
    assert read == [*NAMES, "green"]


@pytest.mark.parametrize("use_cache", [True, False])
def test_the_base_is_read_only_for_the_clusters_that_a_change_touches(repo, read, use_cache):
    reports() if use_cache else None
    read.clear()
    repo.write({"blue/NOTES.md": "words", "green/pools.yaml": POOLS + TAINT})
    assert [each[:2] for each in repo.blamed(use_cache=use_cache)] == [("missing-toleration", "checkout")]
    assert read == (["green", "green"] if use_cache else [*NAMES, "green"])


def test_a_waiver_expires_although_no_file_changed(repo, monkeypatch):
    class Later(date):
        @classmethod
        def today(cls):
            return TOMORROW + timedelta(days=1)

    monkeypatch.setattr(workers, "available", lambda: 1)
    assert output()[0] == 0
    for module in (results, checking):
        monkeypatch.setattr(module, "date", Later)
    assert "expired on" in output()[1]


def test_a_baseline_and_the_flags_count_as_input(repo, read):
    repo.write({"green/pools.yaml": POOLS + TAINT})
    assert output("--write-baseline", "known.json")[0] == output("--baseline", "known.json")[0] == 0
    assert output()[0] == 1
    repo.write({"known.json": '{"version": 1, "findings": []}'})
    assert output("--baseline", "known.json")[0] == 1


def test_a_timeout_is_not_kept(repo, read, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "RENDER_SECONDS", 0)
        assert "did not finish" in output()[1]
    assert "did not finish" not in output()[1]


def test_another_rule_pack_runs_every_time(repo, tmp_path, monkeypatch):
    pack = """
        import os
        from podfit.api import ERROR, Finding, Rule, describe
        def review(run):
            yield from ((graph.name, Finding(os.environ["SAID"], graph.pools[0].ref)) for graph in run.graphs)
        RULES = [Rule(describe("echo", ERROR, "Echoes.", "Echoes."), review=review)]
    """
    files = {
        "echo-1.dist-info/METADATA": "Name: echo",
        "echo-1.dist-info/entry_points.txt": "[podfit.rules]\na = echo:RULES",
    }
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "pack", files | {"echo.py": pack})))
    for said in ("first words", "second words"):
        monkeypatch.setenv("SAID", said)
        assert podfit(repo.root, "check", "--format", "json").stdout.count(said) == len(NAMES)


def test_workers_side_by_side_and_a_damaged_cache(repo, cache):
    cold = podfit(repo.root, "check", "--notes", "--no-cache").stdout
    assert cold == reports(use_cache=False)[0] and not cache.exists()
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: podfit(repo.root, "check", "--notes").stdout, range(3))) == {cold}
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert podfit(repo.root, "check", "--notes").stdout == cold
