import json
import random
import subprocess

import pytest

from podfit.sources.remote.addresses import ChartAddress, FileAddress, GitAddress, base_addresses, chart_address
from podfit.sources.remote.versions import newest
from tests.support.repository import write

OFFERED = ["0.9.0", "v1.2.3", "1.2.10", "1.3.0", "2.0.0", "2.1.0-rc.1", "latest"]


@pytest.mark.parametrize(
    ("wanted", "taken"),
    [
        ("", "2.0.0"),
        ("*", "2.0.0"),
        ("1.2.3", "v1.2.3"),
        ("1.2", "1.2.10"),
        ("1.x", "1.3.0"),
        ("1.2.*", "1.2.10"),
        ("~1.2.0", "1.2.10"),
        ("~> 1.2", "1.2.10"),
        ("^v1.0.0", "1.3.0"),
        (">= 1.0.0, < 1.3.0", "1.2.10"),
        (">=1.0.0 <2.0.0 !=1.3.0", "1.2.10"),
        ("0.x || 1.2.x", "1.2.10"),
        ("0.1.0 - 1.2.3", "v1.2.3"),
        (">=1.0.0-0", "2.1.0-rc.1"),
        ("2.1.0-rc.1", "2.1.0-rc.1"),
        ("latest", "latest"),
        ("2.0.0-rc.1", None),
        ("3.x", None),
        ("main", None),
        (">>1", None),
    ],
)
def test_a_range_takes_the_newest_version_in_it(wanted, taken):
    assert newest(OFFERED, wanted) == taken


@pytest.mark.parametrize(
    ("given", "address"),
    [
        (("https://example.com/charts/", "web", "1.0.0"), ChartAddress("https://example.com/charts", "web", "1.0.0")),
        (("example.com/charts", "web", "1.0.0"), ChartAddress("oci://example.com/charts", "web", "1.0.0")),
        (("oci://example.com:5000/web", "", "1.0.0"), ChartAddress("oci://example.com:5000", "web", "1.0.0")),
        (("oci://example.com/web", "", "sha256:ab"), ChartAddress("oci://example.com", "web", "", "sha256:ab")),
        (("oci://example.com/web:1.0.0",), ChartAddress("oci://example.com", "web", "1.0.0")),
        (("file://../web", "web"), None),
        (("@stable", "web"), None),
        (("https://${HOST}", "web"), None),
    ],
)
def test_the_spellings_of_a_chart(given, address):
    assert chart_address(*given) == address


@pytest.mark.parametrize(
    ("entry", "address"),
    [
        ("github.com/org/app/deploy?ref=v1", GitAddress("https://github.com/org/app", "v1", "deploy")),
        ("https://example.com/a/b/app//deploy/x?ref=v1", GitAddress("https://example.com/a/b/app", "v1", "deploy/x")),
        ("git@example.com:org/app.git/deploy", GitAddress("git@example.com:org/app.git", "", "deploy")),
        ("ssh://git@example.com/org/app?version=v1", GitAddress("ssh://git@example.com/org/app", "v1")),
        ("https://example.com/org/app/install.yaml", FileAddress("https://example.com/org/app/install.yaml")),
    ],
)
def test_the_spellings_of_a_base(entry, address):
    assert base_addresses(entry)[-1] == address


@pytest.mark.usefixtures("renderers")
def test_ranges_take_what_helm_takes(tmp_path):
    pick = random.Random(7).choice
    bounds = [
        "0",
        "0.0.3",
        "0.2",
        "1",
        "1.x",
        "1.2",
        "v1.2.3",
        "1.2.x",
        "1.2.3-rc.1",
        "2.0.0",
        "2.0.0-0",
        "1.2.3+a",
        "*",
    ]
    operators = ["", "=", "!=", ">", "<", ">=", "<=", "~", "~> ", "^", "=>"]
    versions = ["0.0.3", "0.0.4", "0.2.5", "1.0.0", "1.2.3", "1.2.3+b", "1.2.3-rc.2", "1.3.0", "2.0.0-rc.1", "2.0.0"]
    ranges = [
        pick((", ", " ", " || ")).join(pick(operators) + pick(bounds) for _ in range(pick((1, 2)))) for _ in range(300)
    ]
    pairs = [(each, version) for each in (*ranges, "1.0 - 1.2", "0.2.5 - 2") for version in versions]
    template = "answers: [{{ range .Values.pairs }}{{ semverCompare (index . 0) (index . 1) }},{{ end }}]"
    chart = {"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "templates/a.yaml": template}
    write(tmp_path, chart | {"values.yaml": json.dumps({"pairs": pairs})})
    answers = subprocess.check_output(["helm", "template", tmp_path], text=True).partition("[")[2].split(",")[:-1]
    ours = [str(newest([version], each) is not None).lower() for each, version in pairs]
    assert [pair for pair, one, other in zip(pairs, answers, ours, strict=True) if one != other] == []
