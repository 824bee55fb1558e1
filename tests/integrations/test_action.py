"""The composite action, and the recipes in docs/ci.md."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from podfit.sources.yaml.composer import compose
from tests.integrations.steps import commit, git, taint_the_pool
from tests.sources.remote.server import serving
from tests.sources.remote.test_fetch import application, archive
from tests.support.repository import ROOT, write
from tests.support.tools import require

ACTION_TEXT = (ROOT / "action.yml").read_text()
ACTION = compose(ACTION_TEXT, stand_ins=False)
RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
SCRIPTS = Path(sysconfig.get_path("scripts"))


def run_step(name, workspace, runner, inputs=None, **environment):
    """Runs one of the action's scripts as a runner does."""
    (step,) = (step for step in ACTION["runs"]["steps"] if step["id"] == name)
    context = {f"inputs.{key}": (inputs or {}).get(key, spec["default"]) for key, spec in ACTION["inputs"].items()}
    context |= {"steps.python.outputs.python-path": sys.executable, "github.token": "token", "github.job": "podfit"}
    if installed := environment.pop("installed", ""):
        (runner / "podfit-renderers/envs").mkdir(parents=True, exist_ok=True)
        (runner / "podfit-renderers/envs/podfit-renderers").symlink_to(installed)

    def expand(text):
        return re.sub(r"\$\{\{ (.*?) }}", lambda match: context[match[1]], text)

    files = {"RUNNER_TEMP": runner, "GITHUB_OUTPUT": runner / "output", "GITHUB_STEP_SUMMARY": runner / "summary"}
    environment.setdefault("GITHUB_EVENT_PATH", "")
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=workspace / expand(step.get("working-directory", ".")),
        env={**os.environ, **files, **environment, **{key: expand(value) for key, value in step["env"].items()}},
        capture_output=True,
        text=True,
    )


@pytest.fixture
def runner(tmp_path):
    """A runner's temporary folder, with the podfit under test where the action installs its own."""
    (tmp_path / "runner/podfit").mkdir(parents=True)
    (tmp_path / "runner/podfit/bin").symlink_to(SCRIPTS)
    return tmp_path / "runner"


def test_the_action_installs_podfit_from_its_own_folder(podfit_copy, shop, tmp_path):
    write(shop, {"venv.py": "raise SystemExit(9)", "pip.py": "raise SystemExit(9)"})
    # The pre-commit test installs the dependencies; here they are borrowed.
    packages = sysconfig.get_path("purelib", "venv", {"base": tmp_path / "fresh/podfit"})
    write(packages, {"borrowed.pth": sysconfig.get_path("purelib")})
    installed = run_step("install", shop, tmp_path / "fresh", GITHUB_ACTION_PATH=podfit_copy, PIP_COMPILE="0")
    assert installed.returncode == 0, installed.stderr
    checked = run_step("check", shop, tmp_path / "fresh")
    assert checked.returncode == 0, checked.stderr
    assert "Coverage: 1 cluster, 2 pools, 1 workload" in checked.stdout


def test_a_finding_fails_the_step_and_is_reported_everywhere(shop, runner):
    taint_the_pool(shop)
    inputs = {"working-directory": "pools", "paths": "../my apps\n\n .\n", "sarif-file": "../podfit.sarif"}
    done = run_step("check", shop, runner, inputs)
    assert (done.returncode, (runner / "output").read_text()) == (1, "exit-code=1\n"), done.stderr
    assert done.stdout.startswith("::error file=my apps/checkout.yaml,")
    assert (runner / "summary").read_text().startswith("## podfit: 1 error")
    (run,) = json.loads((shop / "podfit.sarif").read_text())["runs"]
    assert "missing-toleration" in [found["ruleId"] for found in run["results"]]


def test_with_a_base_the_changed_line_is_annotated(shop, runner):
    git(shop, "switch", "--create", "change")
    taint_the_pool(shop)
    commit(shop)
    done = run_step("check", shop, runner, {"base": "main", "summary": "false"})
    assert done.stdout.startswith("::error file=pools/payments.yaml,line=9,"), done.stderr
    assert not (runner / "summary").exists()


def test_an_overlay_is_never_passed_unchecked(shop, runner, tmp_path):
    require("kustomize")
    write(shop, {"my apps/kustomization.yaml": "resources: [checkout.yaml]"})
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/bash").symlink_to(shutil.which("bash"))
    installed = str(Path(shutil.which("kustomize")).parent.parent)
    bare = {"PATH": str(tmp_path / "bare"), "PODFIT_CACHE_DIR": tmp_path / "cache"}
    assert run_step("check", shop, runner, **bare).returncode == 2
    assert run_step("check", shop, runner, {"strict": "false"}, **bare).returncode == 0
    assert "2 pools, 1 workload" in run_step("check", shop, runner, installed=installed, **bare).stdout


def test_an_input_is_never_code_or_a_flag(shop, runner):
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    done = run_step("check", shop, runner, {"paths": "--output=made\n$(touch made)", "cluster": '"; touch made; "'})
    assert (done.returncode, (runner / "output").read_text()) == (2, "exit-code=2\n")
    assert done.stderr.startswith("podfit: ") and not (shop / "made").exists()


TEAM, STRANGER = {"full_name": "team/shop"}, {"full_name": "stranger/shop"}


def pull_request(head):
    return {"pull_request": {"head": {"repo": head}, "base": {"sha": "<target>", "repo": TEAM}}}


@pytest.mark.parametrize(
    ("event", "listed", "depth", "is_asked"),
    [
        (pull_request(STRANGER), False, "--no-single-branch", False),
        (pull_request(STRANGER), False, "--depth=1", False),
        (pull_request(None), False, "--depth=1", False),
        (pull_request(STRANGER), True, "--depth=1", True),
        (pull_request(TEAM), False, "--depth=1", True),
        ({"workflow_run": {"repository": TEAM, "head_repository": STRANGER}}, False, "--depth=1", False),
        ({"issue": {"pull_request": {}}}, False, "--depth=1", False),
    ],
    ids=["fork", "shallow checkout", "deleted fork", "fetch-only", "own branch", "a fork's run", "a comment"],
)
def test_a_fork_fetches_only_from_the_targets_hosts(
    shop, runner, tmp_path, monkeypatch, event, listed, depth, is_asked
):
    require("helm")
    monkeypatch.chdir(shop)
    with serving(tmp_path / "known") as known, serving(tmp_path / "new") as new:
        for server, version in ((known, "1.0.0"), (known, "2.0.0"), (new, "1.0.0")):
            server.publish("web", version, archive(version))
        application(known.url, values="{}")
        commit(shop)
        target = git(shop, "rev-parse", "HEAD").stdout.strip()
        git(shop, "switch", "--create", "change")
        application(known.url, version="2.0.0", values="{}")
        application(new.url, name="added", values="{}")
        commit(shop)
        git(tmp_path, "clone", depth, shop.as_uri(), "checkout")
        write(runner, {"event.json": json.dumps(event).replace("<target>", target)})
        inputs = {"fetch-only": new.url if listed else ""}
        variables = {
            "GITHUB_EVENT_PATH": runner / "event.json",
            "GITHUB_SHA": "" if "pull_request" in event else target,
        }
        done = run_step("check", tmp_path / "checkout", runner, inputs, **variables)
    assert "/web-2.0.0.tgz" in known.requests, done.stderr
    assert (bool(new.requests), done.returncode) == (is_asked, 0 if is_asked else 2), done.stderr
    assert ("fetch-only" in done.stderr) is not is_asked


def test_the_workflows_in_the_manual_pass_actionlint(shop):
    require("actionlint")
    workflows = [recipe.replace("OWNER/podfit@REVISION", "./") for recipe in RECIPES if "\njobs:" in recipe]
    examples = (file.read_text() for file in ROOT.glob("examples/*/*/.github/workflows/*.yml"))
    workflows += (text.replace("uses: OWNER/podfit@REVISION", "uses: ./") for text in examples)
    assert len(workflows) == 4
    wrong = workflows[0].replace("base:", "bass:")
    files = {f".github/workflows/{name}.yml": text for name, text in zip("abdec", [*workflows, wrong], strict=True)}
    write(shop, {"action.yml": ACTION_TEXT, **files})
    linted = subprocess.run(["actionlint", "-oneline"], cwd=shop, capture_output=True, text=True)
    # The one complaint shows that actionlint did read the action.
    (complaint,) = linted.stdout.splitlines()
    assert complaint.startswith(".github/workflows/c.yml") and 'input "bass" is not defined' in complaint


def test_the_gitlab_recipe_writes_the_reports_that_it_declares(shop):
    (job,) = (compose(recipe, stand_ins=False)["podfit"] for recipe in RECIPES if recipe.startswith("podfit:"))
    base = git(shop, "rev-parse", "HEAD").stdout.strip()
    taint_the_pool(shop)
    commit(shop)
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    variables["PODFIT_STORE_DIR"] = str(shop.parent / "store")
    done = subprocess.run(
        ["bash", "-ec", "\n".join(job["script"])], cwd=shop, env=os.environ | variables, capture_output=True
    )
    assert done.returncode == 1, done.stderr
    quality, junit = ((shop / job["artifacts"]["reports"][kind]).read_text() for kind in ("codequality", "junit"))
    assert json.loads(quality)[0]["location"] == {"path": "pools/payments.yaml", "lines": {"begin": 9}}
    assert "<failure" in junit


@pytest.mark.parametrize(("event", "status"), [("merge_group", 0), ("push", 0), ("schedule", 1)])
def test_the_base_is_worked_out_from_the_event(shop, runner, event, status):
    taint_the_pool(shop)
    commit(shop)
    payload = {"merge_group": {"merge_group": {"base_sha": "HEAD"}}, "push": {"before": "HEAD"}}.get(event, {})
    (runner / "event").write_text(json.dumps(payload))
    done = run_step("check", shop, runner, {"base": "auto"}, GITHUB_EVENT_PATH=runner / "event")
    assert done.returncode == status, done.stderr


def test_one_comment_is_kept_up_to_date(shop, runner):
    comments = []

    class Forge(BaseHTTPRequestHandler):
        def answer(self):
            if length := int(self.headers.get("Content-Length", 0)):
                comment = {"id": 1, "user": {"type": "Bot"}, **json.loads(self.rfile.read(length))}
                comments[: self.command == "PATCH"] = [comment]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(comments).encode())

        do_GET = do_POST = do_PATCH = answer

    def review():
        run_step("check", shop, runner, {"base": "HEAD"})
        done = run_step("comment", shop, runner, GITHUB_EVENT_PATH=runner / "event", GITHUB_ACTION_PATH=ROOT, **forge)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        return [each["body"].split("\n")[1].partition(" (")[0] for each in comments]

    (runner / "event").write_text(json.dumps({"pull_request": {"number": 4}}))
    with HTTPServer(("127.0.0.1", 0), Forge) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        forge = {"GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}", "GITHUB_REPOSITORY": "a/b"}
        assert review() == []
        taint_the_pool(shop)
        assert review()[0].startswith("## podfit: 1 error")
        git(shop, "checkout", ".")
        (latest,) = review()
        assert "error" not in latest
        server.shutdown()
