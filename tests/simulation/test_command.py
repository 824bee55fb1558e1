"""Names, survival tables, and what reaches a terminal."""

import contextlib
import json
import os
import pty
import sys

import pytest

from podfit.cli import group
from podfit.cli import simulate as command
from podfit_rules.helpers.examples import documents, node
from tests.simulation.support import ZONE, app, pool, pools, run, simulate
from tests.support.analysis import example_files
from tests.support.repository import ROOT, podfit, write

CLUSTER = documents(
    app("checkout", 2),
    app("search", pod="nodeSelector: {tier: memory}"),
    config=pools(
        pool("general", 2, zones=["east-a", "east-b"], machineTypes=["m6i.large"]),
        pool("memory", 1, zones=["east-a"], labels={"tier": "memory"}),
    ),
)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--drain-node generl-1", "there is no node generl-1; did you mean general-1?"),
        ("--lose-pool memroy", "there is no pool memroy; did you mean memory?"),
        ("--lose-zone eastb", "did you mean east-b?"),
        ("--lose-zone x", "there is no zone x; there are east-a and east-b"),
        ("--stockout m6i.larg", "did you mean m6i.large?"),
        ("--taint genral=k=v:NoSchedule", "did you mean general?"),
        ("--taint general=k=v:Never", "is not POOL=key=value:Effect"),
        ("--scale shop/chekout=3", "did you mean shop/checkout?"),
        ("--scale checkout=-1", "--scale takes WORKLOAD=N"),
        ("--scale checkout", "--scale takes WORKLOAD=N"),
        ("--drill x", "there is no drill x"),
        ("--drill x --peak", "takes no others"),
    ],
)
def test_a_mistake_exits_2(arguments, message):
    result = simulate(CLUSTER, *arguments.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_an_ambiguous_workload():
    result = simulate(documents(node("a"), app("web"), app("web", namespace="blog")), "--scale", "web=2")
    assert "say Deployment/shop/web or Deployment/blog/web" in result.err


def test_no_pools():
    result = simulate(app("web"))
    assert (result.code, "no node pool and no Node" in result.err) == (2, True)


def test_a_cluster_without_the_name_is_passed_over():
    files = "".join(f"# file: {name}/all.yaml\n{documents(node(name), app('web'))}" for name in ("one", "two"))
    text = f"{files}# file: .podfit.yaml\nclusters: {{one: {{paths: [one]}}, two: {{paths: [two]}}}}\n"
    result = simulate(text, "--lose-pool", "one")
    assert (result.code, result.cluster["name"], json.loads(result.out)["passedOver"][0]["name"]) == (1, "one", "two")


def test_each_row_of_a_survival_table_is_that_loss_alone():
    result = simulate(CLUSTER, "--each-zone", "--each-pool")
    rows = {(row["kind"], row["name"]): row for row in result.cluster["survival"]}
    assert result.code == 1
    assert [name for (_, name), row in rows.items() if row["holds"] == "no"] == ["east-a", "memory"]
    assert len(rows) == 4
    for (kind, name), row in rows.items():
        alone = simulate(CLUSTER, f"--lose-{kind}", name).cluster
        moved = [sum(item[key] for item in alone["workloads"]) for key in ("atOnce", "waiting")]
        assert (row["holds"], [row["atOnce"], row["waiting"]]) == (alone["holds"], moved)


def test_a_survival_table_in_text():
    lines = [" ".join(line.split()) for line in run(CLUSTER, "simulate", "--each-pool").out.splitlines()]
    assert "pool memory fails 1 of 2 1 0 search (0 of 1)" in lines
    assert "Summary: of 2 losses, 1 failing and 1 survived" in lines


def test_text_says_why_and_where():
    out = run(CLUSTER, "simulate", "--lose-zone", "east-a").out
    assert "under its floor: Deployment shop/search: 0 of 1 running" in out
    assert "no new node in memory: it has no other zone that the pod may use (.podfit.yaml:1:" in out
    assert "1 to general, its first choice, at once (general-2); 1 into another zone" in out
    assert "one plausible packing" in out


def test_many_refusals_are_folded():
    tainted = (pool(f"team-{number}", taints=[f"team={number}:NoSchedule"]) for number in range(9))
    why = simulate(documents(app("web"), config=pools(*tainted))).why("web")
    assert why == "pools team-0, team-1 and 7 more: the pod does not tolerate their taints"


def test_the_output_is_the_same_whatever_the_hash_seed(monkeypatch):
    outputs = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        events = "--peak --lose-zone eu-west-1a --scale reports=20 --each-pool --format json --no-cache"
        outputs.add(podfit(ROOT / "examples/spillover", "simulate", *events.split()).stdout)
    (output,) = outputs
    assert json.loads(output)["clusters"]


@pytest.mark.parametrize(
    "options", [(), ("--all",), ("--each-pool",), ("--format", "json"), ("--lose-pool", "\x1b[2J")]
)
def test_names_stay_text(options):
    name = "\x1b[31m##[error]{}\n::x::"
    text = documents(app("web", 9), config=pools(pool(name, 1, zones=[name], labels={ZONE: name})))
    result = run(text, "simulate", *options)
    shown = result.out + result.err
    assert "31m" in shown
    assert not any(part in shown for part in ("\x1b", "##[", "\n::x"))


@pytest.mark.parametrize(("patience", "shown"), [(0, True), (3600, False)])
def test_a_terminal_gets_a_progress_bar_once_the_run_is_slow(tmp_path, monkeypatch, capsys, patience, shown):
    monkeypatch.setattr(command, "PATIENCE_SECONDS", patience)
    assert run(CLUSTER, "simulate").err == ""
    write(tmp_path, example_files(CLUSTER))
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "w") as terminal, contextlib.redirect_stderr(terminal):
        group.main(["simulate", str(tmp_path), "--no-cache"], standalone_mode=False)
        print("end", file=sys.stderr, flush=True)
        seen = b""
        while b"end" not in seen:
            seen += os.read(screen.fileno(), 4096)
    assert (b"Packing" in seen and b"100%" in seen) is shown
    assert "Packing" not in capsys.readouterr().out
