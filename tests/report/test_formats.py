import json
import os
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from podfit.model.location import Span
from podfit.model.reporting.results import Place
from podfit.report import render
from podfit.sources.schemas import load_schema
from tests.report.samples import TAINT, full_report, report, result, saturated
from tests.support.repository import write


def test_json_holds_every_finding_and_meets_its_schema():
    data = json.loads(render(full_report(), "json"))
    jsonschema.validate(data, load_schema("check-output"))
    note, error, consequence = data["findings"]
    assert (note["severity"], note["object"], consequence["cause"]) == ("note", None, "f-api")
    assert error["object"] == {"kind": "Deployment", "namespace": "shop", "name": "api"}
    assert [error[key] for key in ("file", "line", "column", "endColumn")] == ["apps/api.yaml", 18, 7, 19]
    assert error["related"] == [
        {"file": "pools/pay.yaml", "line": 112, "column": 5, "endColumn": 13, "message": "this taint"}
    ]
    assert data["coverage"]["skipped"][0] == {"file": "a.tpl", "reason": "a template"}
    assert data["summary"] == {"errors": 1, "warnings": 1, "notes": 1, "waived": 1, "known": 2}


@pytest.mark.skipif(not os.environ.get("SARIF_SCHEMA"), reason="SARIF_SCHEMA does not name the OASIS schema's file")
@pytest.mark.parametrize("sample", [report(), full_report(), saturated("a b\n{0}\udcff")], ids=["empty", "full", "odd"])
def test_sarif_meets_the_official_schema(sample):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes())
    assert list(jsonschema.Draft4Validator(schema).iter_errors(json.loads(render(sample, "sarif")))) == []


def test_sarif_points_at_the_field_and_links_the_other_side():
    (run,) = json.loads(render(full_report(), "sarif"))["runs"]
    rules, error = run["tool"]["driver"]["rules"], run["results"][1]
    assert all(rules[each["ruleIndex"]]["id"] == each["ruleId"] for each in run["results"])
    assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))
    assert error["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "deploy/apps/api.yaml"},
        "region": {"startLine": 18, "startColumn": 7, "endLine": 18, "endColumn": 19},
    }
    assert error["message"]["text"].startswith("api cannot land.\n[this taint](1)\npool pay")
    assert [each["id"] for each in error["relatedLocations"]] == [1]
    assert (error["partialFingerprints"], run["columnKind"]) == ({"podfit/v1": "f-api"}, "unicodeCodePoints")


@pytest.mark.parametrize(
    ("file", "prefix", "uri"),
    [
        ("a b#.yaml", "", "a%20b%23.yaml"),
        ("../pools/é.yaml", "apps/", "pools/%C3%A9.yaml"),
        ("\udcff.yaml", "", "%FF.yaml"),
        ("link/a.yaml", "apps", "apps/real/a.yaml"),
    ],
)
def test_sarif_uris_start_at_the_root(tmp_path, monkeypatch, file, prefix, uri):
    monkeypatch.chdir(write(tmp_path, {"real/a.yaml": ""}))
    Path("link").symlink_to("real")
    (found,) = json.loads(render(report(result(place=Place(Span(file))), path_prefix=prefix), "sarif"))["runs"][0][
        "results"
    ]
    assert found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == uri


def test_github_puts_the_worst_first_and_ends_with_totals():
    error, warning, notice, *log = render(full_report(), "github").splitlines()
    assert error.startswith(
        "::error file=deploy/apps/api.yaml,line=18,endLine=18,col=7,endColumn=19,title=podfit (missing-toleration)"
        "::api cannot land%0Adeploy/pools/pay.yaml:112: this taint%0A"
    )
    assert warning.startswith("::warning file=deploy/pools/pay.yaml,line=112,")
    assert notice.startswith("::notice title=podfit (unguarded-pool)::spare cannot land")
    assert "Summary: 1 error, 1 warning, 1 note (1 waived, 2 already known)" in log


def test_github_escapes_properties_and_messages():
    output = render(report(result("100%0A", place=Place(Span("a,b:c.yaml")))), "github")
    assert output.startswith("::error file=a%2Cb%3Ac.yaml,") and "::100%250A cannot land" in output


def test_gitlab_entries_never_collapse():
    first, second = json.loads(render(report(result(), result(place=TAINT), path_prefix="deploy"), "gitlab"))
    assert first == {
        "description": "api cannot land",
        "check_name": "missing-toleration",
        "fingerprint": "f-api",
        "severity": "critical",
        "location": {"path": "deploy/apps/api.yaml", "lines": {"begin": 18}},
    }
    assert second["fingerprint"] == "f-api-2"


def test_junit_fails_errors_and_warnings_and_skips_what_went_unchecked():
    (suite,) = ElementTree.fromstring(render(full_report(), "junit"))
    assert [case[0].tag for case in suite] == ["system-out", "failure", "failure", "skipped", "skipped", "skipped"]
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["6", "2", "3"]
    assert suite[1].get("file") == "deploy/apps/api.yaml"
    assert suite[1][0].text.startswith("api cannot land\nat deploy/apps/api.yaml:18:7\n")


def test_junit_is_never_empty_and_repeats_no_name():
    (clean,) = ElementTree.fromstring(render(report(), "junit"))
    assert (clean.get("tests"), clean.get("failures")) == ("1", "0")
    (twice,) = ElementTree.fromstring(render(report(result(), result()), "junit"))
    assert len({case.get("name") for case in twice}) == 2


def test_markdown_shows_both_sides_and_the_yaml_to_paste():
    output = render(full_report(), "markdown")
    source, advice = (token for token in MarkdownIt().parse(output) if token.type == "fence")
    assert "deploy/apps/api.yaml:18:7" in source.content and "112 |   - key: pci" in source.content
    assert (advice.info, advice.content) == ("yaml", "tolerations:\n  - key: pci\n")
    assert output.count("### error") == 1 and "### warning" not in output and "budget cannot land" in output


@pytest.mark.parametrize("blamed", [False, True])
def test_markdown_fits_a_comment(blamed):
    many = report(*(result(f"w{number}", blamed=blamed) for number in range(2000)))
    output = render(many, "markdown")
    assert len(output) < 65_536 and "**Coverage:**" in output and " more" in output
    assert "w1999 cannot land" in render(many, "markdown", notes=True)
