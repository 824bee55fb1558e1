"""A build that the repository breaks is a finding. One that podfit only cannot carry out is coverage."""

import pytest

from tests.sources.renderers.support import chart, deployment, loaded, patch
from tests.sources.renderers.test_argo import application
from tests.sources.renderers.test_flux import entry
from tests.sources.renderers.test_kustomize import PROD
from tests.support.analysis import results_of

pytestmark = pytest.mark.usefixtures("renderers")

OVERLAY = "prod/kustomization.yaml"
GONE = {OVERLAY: "resources:\n  - ../base\n  - made/all.yaml\n"}
EXTRA = "charts/web/templates/x.yaml"
RELEASED = {**chart(), "app.yaml": [application(path="charts/web")]}
REQUIRED = {EXTRA: 'a: b\nc: d\ne: {{ required "give a host" .Values.host }}'}


def findings(files):
    results = results_of(files, "unreadable-file")
    return [(str(each.severity), f"{each.place.span.file}:{each.place.span.line}") for each in results]


@pytest.mark.parametrize(
    ("changes", "where"),
    [
        (GONE, f"{OVERLAY}:3"),
        ({OVERLAY: "resources: [../base]\npatches:\n  - path: gone.yaml"}, f"{OVERLAY}:3"),
        ({OVERLAY: "resources:\n  - ../base\n  - ../docs", "docs/a.txt": ""}, f"{OVERLAY}:3"),
        ({OVERLAY: "resources: [../base]\nreplica: []"}, f"{OVERLAY}:2"),
        ({OVERLAY: "resources: [../base]\npatches: a: b"}, f"{OVERLAY}:2"),
        ({"prod/pool.yaml": patch("other")}, "prod/pool.yaml:4"),
        ({"prod/pool.yaml": patch() + " a: b"}, "prod/pool.yaml:10"),
        ({OVERLAY: "resources:\n  - ../base\n  - again.yaml", "prod/again.yaml": deployment()}, f"{OVERLAY}:3"),
        (
            {"base/kustomization.yaml": "resources: [gone.yaml]", "dev/kustomization.yaml": "resources: [../base]"},
            "base/kustomization.yaml:1",
        ),
    ],
)
def test_a_broken_overlay_is_one_error_at_its_cause(changes, where):
    assert findings(PROD | changes) == [("error", where)]


def test_a_missing_file_that_a_script_may_write_is_a_warning():
    assert findings(PROD | GONE | {"Makefile": "render > prod/made/all.yaml"}) == [("warning", f"{OVERLAY}:3")]


@pytest.mark.parametrize(
    "changes",
    [
        GONE | {".gitignore": "made/"},
        GONE | {"prod/.gitignore": "all.yaml"},
        GONE | {".gitmodules": '[submodule "made"]\n  path = prod/made\n'},
        {OVERLAY: "resources:\n  - ../base\n  - ${STAGE}.yaml"},
        {OVERLAY: "resources:\n{{- range .Files }}\n  - {{ . }}\n{{- end }}"},
        {OVERLAY: "resources: [../base, 'git.corp.example/team/base?ref=v1']"},
        {"prod/pool.yaml": patch("${NAME}")},
    ],
)
def test_an_overlay_that_needs_what_is_out_of_sight_is_only_listed(tmp_path, changes):
    result = loaded(tmp_path, PROD | changes)
    assert (result.unreadable, OVERLAY in {each.file for each in result.skipped}) == ([], True)


def test_a_missing_renderer_is_no_finding(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert findings(PROD | {"prod/pool.yaml": patch("other")}) == []


def test_flux_may_pass_over_missing_components():
    components = "components: [../gone]\nignoreMissingComponents: %s"
    assert findings(PROD | {"flux.yaml": entry("./prod", components % "true")}) == []
    assert findings(PROD | {"flux.yaml": entry("./prod", components % "false")}) == [("error", "flux.yaml:7")]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (chart() | {EXTRA: "a: b\nc: {{ end }}"}, [("error", f"{EXTRA}:2")]),
        (chart() | {EXTRA: 'a: b\nc: {{ include "gone" . }}'}, [("error", f"{EXTRA}:2")]),
        (chart() | {"charts/web/values.yaml": "a: b\nc: d: e"}, [("error", "charts/web/values.yaml:2")]),
        (RELEASED | REQUIRED, [("error", f"{EXTRA}:3")]),
        (chart() | REQUIRED, []),
        (RELEASED | {EXTRA: 'a: {{ (lookup "v1" "Secret" "a" "b").data.key }}'}, []),
        (
            chart(extra="dependencies: [{name: common, version: 1.0.0, repository: 'oci://example.com/x'}]")
            | {EXTRA: 'a: {{ include "common.name" . }}'},
            [],
        ),
    ],
)
def test_a_chart_is_at_fault_only_if_nothing_is_missing(files, expected):
    assert findings(files) == expected


def test_a_refusal_is_the_same_each_time_and_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    messages = [loaded(tmp_path / "repo", RELEASED | REQUIRED, use_cache=True).unreadable[0].message for _ in range(2)]
    assert (len(set(messages)), (tmp_path / "cache").exists()) == (1, False)


def test_a_failure_reads_the_same_in_every_run(tmp_path):
    files = {
        "app/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: absent, behavior: merge}]",
        "app/web.yaml": deployment(),
    }
    (skipped,) = loaded(tmp_path, files).skipped
    assert "does not exist" in skipped.reason and "0x" not in skipped.reason
