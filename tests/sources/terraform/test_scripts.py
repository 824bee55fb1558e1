"""Variables that the repository's own scripts set."""

import pytest

from podfit.model.verdict import Unknown
from tests.sources.terraform.support import group, load

ROOT = {"infra/main.tf": 'variable "fleet" { default = "small" }\n' + group("labels = { size = var.fleet }")}


def size(folder, files, **settings):
    return load(folder, ROOT | files, only="infra", **settings).documents[0].data["values"]["labels"]["size"]


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("Makefile", "apply:\n\tterraform -chdir=infra apply -var fleet=large"),
        ("infra/apply.sh", "tofu apply \\\n  -var='fleet=large'"),
        ("tools/deploy.py", 'run(["terraform", "apply", "-var", f"fleet={size}"])'),
        (".github/workflows/apply.yml", "env:\n  TF_VAR_fleet: large"),
        ("infra/Makefile", "apply:\n\tterraform apply -var-file=$(HOME)/secret/live.tfvars"),
        ("infra/up.sh", "cat > terraform.tfvars <<EOF\nfleet = 1\nEOF"),
        ("bin/apply", "export TF_VAR_fleet=large"),
        ("ci/apply.yaml", "run: terraform apply -var-file=../sizes/${{ matrix.env }}.tfvars"),
    ],
)
def test_an_overridden_default_is_unknown(tmp_path, script, text):
    assert isinstance(size(tmp_path, {script: text, "sizes/prod.tfvars": 'fleet = "large"'}), Unknown)


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "# terraform apply -var fleet=large\nx:\n\tterraform apply -var fleet_name=a"},
        {"other/main.tf": "", "other/apply.sh": "terraform apply -var fleet=large"},
        {"README.md": "terraform apply -var fleet=large"},
    ],
)
def test_a_default_that_nothing_overrides_stands(tmp_path, files):
    assert size(tmp_path, files) == "small"


def test_a_configured_variable_file_settles_it(tmp_path):
    files = {"Makefile": "x:\n\tterraform apply -var fleet=$(SIZE)", "prod.tfvars": 'fleet = "large"'}
    assert size(tmp_path, files, var_files=(tmp_path / "prod.tfvars",)) == "large"
