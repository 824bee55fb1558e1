"""The commands in the manual run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repository import ROOT, copy_of_checkout, podfit
from tests.support.tools import require

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)")
PROGRAMS = {
    "examples/helmfile": ("helm", "helmfile"),
    "multi-cluster": ("kustomize", "helm"),
    "promtool": ("promtool",),
    "dot ": ("dot",),
}


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return [body for stated, body in BLOCK.findall(page.read_text()) if stated == language]


def script_for(page):
    """One shell for the page, so that `cd` lasts. It stops at a command that ends with another code than it states."""
    for command in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        stated = re.search(r"# exits (\d+)", command)
        if command.strip() and not command.startswith("#"):
            yield f"set -x\n{command}\n{{ test $? = {stated[1] if stated else 0} || exit 1; set +x; }} 2>/dev/null\n"


def run_page(page, clone):
    copy_of_checkout(clone)
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    command = ["bash", "-o", "pipefail", "-c", "".join(script_for(page))]
    environment = os.environ | {"PATH": path, "TMPDIR": str(clone.parent)}
    return subprocess.run(command, cwd=clone, env=environment, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=name)
def test_its_commands_run(page, tmp_path):
    commands = "".join(blocks(page, "sh"))
    require(*(program for cue, programs in PROGRAMS.items() if cue in commands for program in programs))
    run = run_page(page, tmp_path / "podfit")
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-2000:]
    if page == ROOT / "README.md":
        assert "Only 2 of 3 replicas" in run.stdout
        assert run.stdout.endswith("exit code 1\n")


@pytest.mark.parametrize("command", ["false", "true  # exits 1", "false | true"])
def test_a_command_with_another_exit_code_fails_its_page(command, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```sh\ntrue\n{command}\ntrue\n```\n")
    assert run_page(page, tmp_path / "podfit").returncode == 1


def test_ci_runs_the_readmes_test_command():
    (command,) = blocks(ROOT / "README.md", "bash")
    assert command in (ROOT / ".ci/run").read_text().splitlines(keepends=True)


def test_the_readmes_finding_is_real(tmp_path):
    (shown,) = blocks(ROOT / "README.md", "text")
    subprocess.run([ROOT / "examples/incident/replay.sh", "terraform", tmp_path / "incident"], check=True)
    subprocess.run(["git", "checkout", "-q", "tainted"], cwd=tmp_path / "incident", check=True)
    assert shown in podfit(tmp_path / "incident", "check", "--base", "healthy").stdout


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_its_links_lead_somewhere(page):
    for file, anchor in LINK.findall(BLOCK.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", BLOCK.sub("", target.read_text()), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_the_readme_lists_every_page():
    linked = {file for file, _ in LINK.findall((ROOT / "README.md").read_text())}
    assert {name(page) for page in ROOT.glob("docs/*.md")} <= linked


def test_the_reference_has_every_flag_and_variable():
    page = (ROOT / "docs/commands.md").read_text()
    assert subprocess.check_output([sys.executable, ROOT / "scripts/command-reference"], text=True) == page
    source = "".join(file.read_text() for file in ROOT.glob("linter/**/*.py"))
    assert [name for name in re.findall(r'environ\.get\("(\w+)"', source) if f"`{name}`" not in page] == []
