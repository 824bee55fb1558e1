"""Odd things in a file system."""

import json
import os
from xml.etree import ElementTree

import pytest

from podfit.report import FORMATS
from podfit_rules.helpers.examples import LIMITS, workload
from tests.robustness.capped import checked, repository, run

SECRET = "not-for-the-log"
NAMES = [
    b"latin-\xe9.yaml",
    b"two\nlines.yaml",
    b"\x1b[2Jclear.yaml",
    b"::error::x.yaml",
    b"dir-\xff/a b.yaml",
    b"-.yaml",
]


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "outside.yaml").write_text(f"{SECRET}: 1\n{workload(SECRET)}")
    return repository(tmp_path / "shop")


def test_pipes_loops_and_links_out(shop):
    for name in ("pipe.yaml", "pipe.tf", ".gitignore", "kustomization.yaml"):
        os.mkfifo(shop / name)
    links = {"self.yaml": "self.yaml", "a.yaml": "b.yaml", "b.yaml": "a.yaml", "here": ".", "again": "here/here"}
    out = {"out.yaml": "../outside.yaml", "out.tf": "../outside.yaml", "up": ".."}
    for name, target in (links | out | {"dangling.yaml": "nowhere", "to-pipe.yaml": "pipe.yaml"}).items():
        (shop / name).symlink_to(target)
    assert checked(shop) == ({}, dict.fromkeys(out, "a link that leaves the repository"))


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        (None, "a link that leaves the repository"),
        ("policyFiles: [../outside.yaml]", "../outside.yaml is outside the repository"),
        ("policyFiles: [out.yaml]", "out.yaml is outside the repository"),
        ("policyFiles: ['../*.yaml', 'out*']", "matches no file"),
        (f"policyFiles: ['**/none', '{'*/' * 30}none']", "matches no file"),
    ],
    ids=range(5),
)
def test_the_configuration_leads_nowhere_outside(shop, config, problem):
    for name, target in {"out.yaml": "../outside.yaml", "here": ".", "there": "."}.items():
        (shop / name).symlink_to(target)
    if config is None:
        (shop / ".podfit.yaml").symlink_to("../outside.yaml")
    else:
        (shop / ".podfit.yaml").write_text(config)
    result = run(shop, "check")
    assert result.returncode == 2 and problem in result.stderr and SECRET not in result.stderr


def test_a_configuration_that_is_a_pipe(shop):
    os.mkfifo(shop / ".podfit.yaml")
    result = run(shop, "check")
    assert result.returncode == 2 and "it is not a regular file" in result.stderr


def test_a_report_is_not_written_through_a_link_out(shop):
    (shop / "report.json").symlink_to("../outside.yaml")
    result = run(shop, "check", "--report", "json=report.json")
    assert result.stderr == "podfit: cannot write report.json: the link report.json leads out of the repository\n"
    assert result.returncode == 2 and (shop.parent / "outside.yaml").read_text().startswith(SECRET)


def test_odd_names_stay_text_in_every_format(shop, tmp_path):
    files = {os.fsdecode(name): workload(f"w{n}", "nodeSelector: {a: b}", LIMITS) for n, name in enumerate(NAMES)}
    # Enough files for the cache, whose keys hold their names.
    repository(shop, files | {f"more/{n}.yaml": "" for n in range(70)} | {".gitignore": "*.log\nlatin*.json"})
    result = run(shop, "check", "--notes", *(f"--report={name}=../{name}.out" for name in FORMATS))
    assert (result.returncode, result.stderr) == (1, "")
    reports = {name: (tmp_path / f"{name}.out").read_text("utf-8") for name in FORMATS}
    assert {each["file"] for each in json.loads(reports["json"])["findings"]} == {*files, "web.yaml"}
    assert ElementTree.fromstring(reports["junit"]).find(".//failure") is not None
    for text in (result.stdout, *reports.values()):
        assert "\x1b" not in text and "\nlines" not in text and "\n::error::x" not in text
