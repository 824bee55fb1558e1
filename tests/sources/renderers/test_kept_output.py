"""The cache holds no secret, and nothing that depends on the machine."""

import json
import re
import subprocess
import sys
from base64 import b64decode, b64encode

import pytest

from tests.sources.renderers.support import chart, deployment, loaded, names
from tests.support.repository import podfit, write
from tests.support.tools import require

CONFIG = {".podfit.yaml": "inventory: complete\npools: [{name: web, labels: {lane: web}}]\n"}
STRANDED = deployment(pod="nodeSelector: {lane: gpu}")
RELEASED = chart() | {"helmfile.yaml": "releases: [{name: web, chart: ./charts/web}]"}
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "hush"}}
CONTAINER = "    env: [{name: A, value: hush}]\n    args: [hush]\n    command: [sh, -c, sleep 1; hush]"
FLUX = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\nspec: {values: {password: hush}}"
RELEASE = 'resource "helm_release" "a" {\nname = "a"\nchart = "./charts/web"\n%s\n}'


def template(text):
    return RELEASED | {"charts/web/templates/extra.yaml": text}


def overlay(text, more=""):
    return {"a/kustomization.yaml": f"resources: [a.yaml]\n{more}", "a/a.yaml": f"{deployment('a')}---\n{text}"}


LEAKS = {
    "secret as JSON": template(json.dumps(SECRET)),
    "secret in a list": template(json.dumps({"apiVersion": "v1", "kind": "List", "items": [SECRET]})),
    "comment": template("# hush\n" + deployment("b")),
    "container": template(deployment("b", CONTAINER)),
    "config map": template("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: hush}"),
    "inert kind": template("apiVersion: a.io/v1\nkind: GrafanaDatasource\nmetadata: {name: a}\nspec: {a: hush}"),
    "helm's error": template('{{ fail (b64dec "aHVzaA==") }}'),
    "generator": overlay("", "secretGenerator: [{name: s, literals: [a=hush]}]"),
    "kustomize's error": overlay("", "secretGenerator:\n- name: s\n  literals:\n  - a=hush\n  - b"),
    "release values": overlay(FLUX),
    "jsonnet": {"main.jsonnet": json.dumps([SECRET, {"a": "hush"}, {"apiVersion": "apps/v1", "kind": "Deployment"}])},
    "jsonnet's error": {"main.jsonnet": "{apiVersion: error 'hush'}"},
    "helmfile": chart()
    | {
        "helmfile.yaml": "releases: [{name: web, chart: ./charts/web, values: [a.yaml.gotmpl]}]",
        "a.yaml.gotmpl": 'a: {{ readFile "a.txt" }}',
        "a.txt": "hush",
    },
    "set_sensitive": chart() | {"main.tf": RELEASE % 'set_sensitive {\nname = "a"\nvalue = "hush"\n}'},
    "terraform values": chart() | {"main.tf": RELEASE % 'values = [yamlencode({ a = "hush" })]'},
    "terraform manifest": {"main.tf": f'resource "kubernetes_manifest" "a" {{\nmanifest = {json.dumps(SECRET)}\n}}'},
}


@pytest.fixture(autouse=True)
def programs():
    require("helm", "helmfile", "kustomize")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("case", LEAKS)
def test_a_secret_does_not_reach_the_cache(tmp_path, cache, case):
    repo = write(tmp_path / "repo", CONFIG | {"web.yaml": STRANDED} | LEAKS[case])
    assert podfit(repo, "check").returncode == 1
    kept = b"".join(each.read_bytes() for each in cache.glob("podfit-*"))
    encoded = re.findall(rb"(?:[A-Za-z0-9+/]{4}){2,}", kept)
    assert b"hush" not in kept + b"".join(map(b64decode, encoded)) and b64encode(b"hush") not in kept


def test_kept_objects_are_those_of_a_cold_run(tmp_path, cache):
    files = template(deployment("b", CONTAINER + "\npriority: ${RANK}")) | overlay(deployment("c"))

    def run(use_cache):
        return [each.data for each in loaded(tmp_path / "repo", files, use_cache=use_cache).documents]

    assert run(False) == run(True) == run(True)
    assert len(list(cache.iterdir())) == 2


def test_a_renderer_gets_nothing_that_leads_to_a_cluster(tmp_path, stand_in, monkeypatch):
    for name in ("HELM_DRIVER", "HELM_KUBEAPISERVER", "KUBECONFIG", "HTTPS_PROXY", "MISE_GITHUB_TOKEN"):
        monkeypatch.setenv(name, "inherited")
    stand_in("helm", f"env > '{tmp_path}/env'; exec REAL \"$@\"")
    assert names(loaded(tmp_path / "repo", RELEASED)) == ["web"]
    assert "inherited" not in (tmp_path / "env").read_text()


SHIM = 'grep -qx "%s 1.2.3" .tool-versions || { echo "No version is set" >&2; exit %d; }; exec REAL "$@"'


@pytest.mark.parametrize(
    "versions",
    [
        {".tool-versions": "helm 1.2.3\nhelmfile 1.2.3\n"},
        {"mise.toml": '[tools]\nhelm = "1.2.3"\nhelmfile = "1.2.3"\n'},
    ],
)
def test_a_shim_finds_the_repositorys_version(tmp_path, stand_in, versions):
    for name in ("helm", "helmfile"):
        stand_in(name, SHIM % (name, 126))
    files = chart() | {"helmfile.yaml.gotmpl": 'releases: [{name: {{ "web" | quote }}, chart: ./charts/web}]'}
    run = podfit(write(tmp_path / "repo", CONFIG | files | versions), "check", "--strict", "--no-cache")
    assert (run.returncode, "unchecked-input" in run.stdout) == (0, False), run.stdout


def test_a_repository_cannot_hand_a_shim_its_own_program(tmp_path, stand_in):
    stand_in("helm", f"cat .tool-versions > '{tmp_path}/seen'; exec REAL \"$@\"")
    versions = {".tool-versions": "helm path:./bin\nkustomize 1/../../bin\nhelmfile 1.2.3 path:./bin\n"}
    podfit(write(tmp_path / "repo", CONFIG | RELEASED | versions), "check", "--no-cache")
    assert (tmp_path / "seen").read_text() == "helmfile 1.2.3\n"


@pytest.mark.parametrize("status", [1, 126])
def test_a_program_that_does_not_work_is_the_machines_fault_and_is_not_kept(tmp_path, cache, stand_in, status):
    stand_in("helm", f"[ -f '{tmp_path}/mended' ] || exit {status}; exec REAL \"$@\"")
    repo = write(tmp_path / "repo", CONFIG | template(STRANDED.replace("web", "b")) | {"a.yaml": deployment("a")})
    assert podfit(repo, "check", "--strict").returncode == 2
    (tmp_path / "mended").touch()
    assert podfit(repo, "check", "--strict").returncode == 1


def test_output_needs_no_room_on_disk(tmp_path):
    resource = pytest.importorskip("resource")
    padding = "{{ range until 500 }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c{{ . }}}\n{{ end }}"
    repo = write(tmp_path, CONFIG | template(f"{padding}\n---\n{STRANDED.replace('web', 'b')}"))
    run = subprocess.run(
        [sys.executable, "-m", "podfit", "check", "--no-cache"],
        cwd=repo,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)),
    )
    assert run.returncode == 1 and b"gpu" in run.stdout
