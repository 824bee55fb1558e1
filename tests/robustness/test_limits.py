"""Past a limit, a file gets a finding, and the rest are still checked."""

import json

import pytest

from podfit.sources import limits
from podfit_rules.helpers.examples import LIMITS, apart, budget, documents, workload
from tests.robustness.capped import MEMORY_BYTES, checked, repository, run
from tests.support.repository import ROOT

POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: odd}\nspec:\n  containers: [{name: a, image: a}]\n"
NODE_GROUP = 'resource "aws_eks_node_group" "a" {\n'
LONG = 300_000


def bomb(levels):
    return "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(levels))


def repeated(length, times):
    return f"{POD}a: &a {'x' * length}\nb: [{'*a,' * times}]\n"


PAST_A_LIMIT = {
    "bomb.yaml": (POD + bomb(30), "aliases expand to more than 200 times its length"),
    "small-bomb.yaml": (POD + bomb(5), "aliases expand to more than 200 times its length"),
    "spread-bomb.yaml": ("---\n".join([repeated(1000, 150)] * 40), "aliases expand to more than 4,000,000 characters"),
    "text-bomb.yaml": (repeated(10**6, 20_000), "aliases expand to more than 4,000,000 characters"),
    "cycle.yaml": (POD + "a: &a [*a]\n", "the alias *a names no anchor that ends before it"),
    "merge-cycle.yaml": (POD + "a: &a {<<: *a}\n", "the alias *a names no anchor that ends before it"),
    "block.yaml": (POD + "".join(" " * n + "a:\n" for n in range(1000)), "nested more than 200 levels"),
    "dashes.yaml": (POD + "a:\n" + "- " * LONG, "nested more than 200 levels"),
    "flow.yaml": (POD + "a: " + "{a: [" * LONG, "nested more than 200 levels"),
    "deep.json": ('{"apiVersion": "v1", "kind": "Pod",\t"a": ' + "[" * LONG + "]" * LONG + "}", "nested more than"),
    "lists/main.tf": (NODE_GROUP + "labels = " + "[" * LONG, "not valid HCL"),
    "blocks/main.tf": (NODE_GROUP + "a {\n" * LONG, "not valid HCL"),
    "strings/main.tf": (NODE_GROUP + "a = " + '"${' * LONG, "not valid HCL"),
    "dense.yaml": (POD + "a: [" + "{}," * limits.MAX_VALUES + "]\n", "more than 2,000,000 lines or values"),
    "documents.yaml": (POD + "---\n" * 10**6, "more than 100,000 documents"),
    "broken.yaml": (POD + "---\na: b: c\n" * 50_000, "20 of its documents do not parse"),
    "binary.yaml": (POD.encode() + bytes(range(256)) * 100, "not UTF-8"),
    "nul.yaml": (POD + "\0" * 1000, "control characters"),
}


def test_each_file_past_a_limit_has_its_own_finding(tmp_path):
    repository(tmp_path, {name: text for name, (text, _) in PAST_A_LIMIT.items()})
    for name, text in (("huge.yaml", POD), ("huge-data.json", "[")):
        with open(tmp_path / name, "w") as sparse:
            sparse.write(text)
            sparse.truncate(MEMORY_BYTES)
    unreadable, skipped = checked(tmp_path)
    for sparse in tmp_path.glob("huge*"):
        sparse.unlink()
    assert unreadable.pop("huge.yaml") == "huge.yaml cannot be read: it is larger than 64 MiB"
    assert skipped["huge-data.json"] == "it is larger than 64 MiB"
    assert unreadable.keys() == PAST_A_LIMIT.keys() <= skipped.keys()
    assert {name: said for name, said in unreadable.items() if PAST_A_LIMIT[name][1] not in said} == {}


def test_what_is_within_the_limits_is_read(tmp_path):
    deep = POD + "a: " + "[" * (limits.MAX_DEPTH - 1) + "]" * (limits.MAX_DEPTH - 1)
    files = {"aliases.yaml": repeated(1000, 150), "deep.yaml": deep, "picture.json": bytes(range(256))}
    assert checked(repository(tmp_path, files)) == ({}, {})


def test_a_pod_with_endless_constraints_is_undecided(tmp_path):
    selectors = "".join(f"    key{n}: a\n" for n in range(20_000))
    result = run(repository(tmp_path, {"a.yaml": f"{POD}  nodeSelector:\n{selectors}"}), "check", "--notes")
    assert result.returncode == 1 and "it has more than 500 scheduling constraints" in result.stdout


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (bomb(30), "aliases expand"),
        ("exclude: " + "[" * LONG, "nested more than"),
        ("exclude: [" + "1," * 50_000 + "]", "the configuration has 1000 mistakes"),
    ],
    ids=["bomb", "depth", "mistakes"],
)
def test_a_configuration_past_a_limit_stops_the_run(tmp_path, text, problem):
    result = run(repository(tmp_path, {".podfit.yaml": text}), "check")
    assert result.returncode == 2 and problem in result.stderr and ".podfit.yaml:" in result.stderr


def test_patterns_that_would_backtrack_are_passed_over(tmp_path):
    patterns = ["*a" * 30 + "*b", "**/a/" * 20 + "b", "*.bad.*"]
    files = {".gitignore": "\n".join(patterns), "a" * 200 + ".yaml": "", "a/" * 60 + "c.yaml": ""}
    files |= {".podfit.yaml": f"exclude: {json.dumps(patterns[:2])}", "x.bad.yaml": POD + "a: b: c"}
    assert checked(repository(tmp_path, files)) == ({}, {})


def test_long_lines_are_read_in_linear_time(tmp_path):
    """Each of these would take minutes in a pattern that starts again at every character."""
    runs = (
        " ",
        "9",
        "a",
        "A",
        "-",
        "_",
        ".",
        "1_",
        "a:",
        "a ",
        "\\",
        "'",
        "$",
        "${",
        "{{",
        "<a",
        "%A",
        "@A",
        "#",
        "kind",
    )
    files = {}
    for index, unit in enumerate(runs):
        line = unit * (LONG // len(unit))
        quoted = json.dumps(f"{line}!")
        files[f"plain-{index}.yaml"] = f"{POD}  priorityClassName: {line}!\n"
        files[f"other-{index}.yaml"] = f"nodeSelector: apiVersion\n{line}!"
        files[f"quoted-{index}.yaml"] = (
            f"{POD}  nodeSelector: {{a: {quoted}}}\n  tolerations: [{{key: {quoted}}}]\n  overhead: {{cpu: {quoted}}}\n"
        )
    checked(repository(tmp_path, files))


@pytest.mark.parametrize("arguments", [("check",), ("graph", "--format", "html"), ("simulate", "--each-zone")], ids=str)
def test_huge_numbers(tmp_path, arguments):
    most = 2**31 - 1
    pool = (
        "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: a, region: eu-west-1}\n"
        f"managedNodeGroups: [{{name: a, instanceType: m5.large, minSize: {most}, maxSize: {most}}}]"
    )
    text = documents(
        pool,
        workload("many", container=LIMITS, spec=f"replicas: {most}"),
        workload("apart", apart("apart"), LIMITS, f"replicas: {most}", "StatefulSet"),
        workload("digits", spec=f"replicas: {'9' * 5000}"),
        workload("exponent", container="resources: {limits: {cpu: 1e999999999, memory: 1e-999999999}}"),
        budget("many", f"minAvailable: {most}"),
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-autoscaler-priority-expander}\n"
        f'data: {{priorities: "? {"9" * 5000}\\n: [a]"}}',
    )
    result = run(repository(tmp_path, {"a.yaml": text}), *arguments)
    assert (result.returncode in (0, 1) and result.stdout) or "too large to simulate" in result.stderr, result.stderr


def test_the_page_on_limits_gives_each_one():
    page = (ROOT / "docs/limits.md").read_text()
    for name, value in vars(limits).items():
        if name.isupper():
            size = f"{value // 2**30} GiB" if value % 2**30 == 0 else f"{value // 2**20} MiB"
            assert f"| {size if name.endswith('BYTES') else format(value, ',')} " in page, name
