import json

import jsonschema
import pytest

from podfit.model.cluster import Cluster
from podfit.report.pools import render
from podfit.sources.schemas import load_schema
from tests.readers.pools import samples
from tests.readers.pools.reading import inventory
from tests.support.repository import podfit, write


def shown(format, *texts, **options):
    return render([Cluster(inventory=inventory(*texts, **options))], format)


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_text_goes_from_capacity_to_allocatable():
    lines = words(shown("text", samples.KARPENTER))
    assert lines[0] == "cluster default: 1 pool, platform eks, inventory partial"
    assert "taints nvidia.com/gpu:NoSchedule (Training jobs)" in lines
    assert "size 0 to 5 nodes, up to cpu 100" in lines
    assert lines[-6:] == [
        "g5.xlarge cpu memory ephemeral-storage pods nvidia.com/gpu",
        "capacity 4 16Gi 20Gi 58 1",
        "less kernel and firmware 1229Mi",
        "less kube-reserved 80m 893Mi 1Gi",
        "less eviction threshold 100Mi 2Gi",
        "allocatable (estimate) 3920m 14162Mi 17Gi 58 1",
    ]


def test_many_types_are_shown_by_their_ends():
    text = shown("text", samples.KARPENTER.replace("[g5]", "[m6g]").replace('["8"]', '["50"]'))
    assert "smallest: m6g.medium" in text and "largest: m6g.12xlarge" in text and "m6g.large" not in text


@pytest.mark.parametrize("name", samples.ALL)
def test_json_keeps_to_its_schema(name):
    data = json.loads(shown("json", samples.ALL[name], samples.NODE))
    jsonschema.Draft202012Validator(load_schema("pools-output")).validate(data)
    assert data["clusters"][0]["pools"]


def test_markdown_does_not_change_when_lines_move():
    moved = "# a comment\n" + samples.EKSCTL
    assert shown("markdown", samples.EKSCTL) == shown("markdown", moved)
    assert "| payments | 2 to 3 nodes | m5.large | team=a:NoSchedule |  |" in shown("markdown", moved)


def test_a_purpose_stays_text():
    odd = samples.KARPENTER.replace("Training jobs", '"a | <b>\\e[31m"')
    assert "a \\| &lt;b&gt;" in shown("markdown", odd)
    assert "\x1b" not in shown("text", odd)


def test_the_command(tmp_path):
    write(tmp_path, {"cluster.yaml": samples.EKSCTL, "nodes.yaml": samples.NODE})
    result = podfit(tmp_path, "pools", "--format", "json", "--output", "out.txt")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    _, payments = json.loads((tmp_path / "out.txt").read_text())["clusters"][0]["pools"]
    assert (payments["file"], payments["line"], payments["nodes"][0]["name"]) == ("cluster.yaml", 6, "ip-1")
    assert [machine["measured"] for machine in payments["machines"]] == [False, True]
