"""podfit as a user installs it, run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.support.repository import ROOT, copy_of_checkout, write
from tests.support.tools import missing

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CLAIMED = [each.rpartition(" ")[2] for each in PROJECT["classifiers"] if each.startswith("Programming Language")]
TERRAFORM_POOL = """
    resource "aws_eks_node_group" "arm" {
      node_group_name = "arm"
      instance_types  = [lower("M7G.LARGE")]
    }
"""
POLICY = "policies: [{id: few, for: workload, require: workload.replicas < 2, severity: warning}]"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(version):
    if version == "{}.{}".format(*sys.version_info):
        return sys.executable
    return shutil.which(f"python{version}") or missing(f"python{version}")


def install(interpreter, folder, *requirements):
    run(interpreter, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-compile", *requirements)
    return folder / "bin/podfit"


def assert_it_works(program, folder):
    """Each lazily loaded library and each kind of data file is needed by one of these runs."""
    shop = shutil.copytree(ROOT / "examples/rollout-freeze/broken", folder / "my café 店")
    write(shop, {"größe/main.tf": TERRAFORM_POOL, ".podfit.yaml": POLICY})

    def podfit(*arguments):
        return subprocess.run([program, *arguments], cwd=shop, capture_output=True, text=True, timeout=120)

    checked = podfit("check", "--format", "json", "--report", "text=report.txt")
    assert (checked.returncode, checked.stderr) == (1, "")
    assert {"replicas-exceed-capacity", "few"} <= {each["rule"] for each in json.loads(checked.stdout)["findings"]}
    pools = podfit("pools").stdout
    assert "m7g.large" in pools and "größe/main.tf" in pools
    assert "checkout-api" in podfit("graph", "--format", "html").stdout
    assert "checkout-api" in podfit("simulate").stdout
    write(shop, {".podfit.yaml": "platfrom: eks"})
    assert "did you mean platform?" in podfit("check").stderr


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return copy_of_checkout(tmp_path_factory.mktemp("clone"))


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, clone)
    (built,) = folder.iterdir()
    return built


def test_the_wheel_holds_only_podfits_own_packages(wheel):
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"podfit", "podfit_rules"}


def test_a_wheel_on_the_oldest_python_with_the_oldest_libraries(wheel, tmp_path):
    assert PROJECT["requires-python"] == f">={CLAIMED[0]}"
    floors = [each.partition(",")[0].replace(">=", "==") for each in PROJECT["dependencies"]]
    assert_it_works(install(python(CLAIMED[0]), tmp_path / "with space", wheel, *floors), tmp_path)


def test_a_git_url_on_the_newest_python(clone, tmp_path):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (("init",), ("add", "."), (*identity, "commit", "--message", "All")):
        run("git", *arguments, cwd=clone)
    assert_it_works(install(python(CLAIMED[-1]), tmp_path / "venv", f"git+{clone.as_uri()}"), tmp_path)


@pytest.mark.parametrize(
    ("words", "offered"),
    [("podfit si", "simulate"), ("podfit check --bas", "--base --baseline"), ("podfit check --format s", "sarif")],
)
def test_bash_completes(words, offered):
    script = f"""
        eval "$(_PODFIT_COMPLETE=bash_source podfit)"
        COMP_WORDS=({words}); COMP_CWORD={words.count(" ")}
        _podfit_completion podfit
        echo "${{COMPREPLY[@]}}"
    """
    path = os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))
    assert run("bash", "-c", script, env=os.environ | {"PATH": path}) == f"{offered}\n"
