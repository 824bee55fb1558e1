import os
import threading

import pytest

from podfit.model.meta import Unit
from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.sources.files.workspace import Workspace
from podfit.sources.load import load
from tests.sources.renderers.support import NODE_POOL, deployment, loaded, names, of_kind, patch, pod, reasons
from tests.support.repository import write


def test_a_plain_file_belongs_to_its_folder(tmp_path):
    result = loaded(
        tmp_path, {"apps/web.yaml": deployment(), "top.yml": deployment("top"), "notes.txt": deployment("x")}
    )
    assert [each.unit for each in result.documents] == [Unit("apps"), Unit(".")]


def test_a_file_reached_twice_is_read_once_under_its_own_name(tmp_path):
    write(tmp_path, {"z/web.yaml": deployment()})
    (tmp_path / "a").symlink_to("z")
    (tmp_path / "z" / "loop").symlink_to("..")
    (tmp_path / "self.yaml").symlink_to("self.yaml")
    result = loaded(tmp_path, {}, ".", "z", "z/web.yaml")
    assert [each.ref.origin.file for each in result.documents] == ["z/web.yaml"]


def test_gitignore_files_apply_from_the_root_down(tmp_path):
    files = {
        ".gitignore": "*.gen.yaml\nbuild/\n/apps/top.yaml\n[\n",
        "apps/.gitignore": "!keep.gen.yaml\n",
        **{f"apps/{name}.yaml": deployment(name) for name in ("a.gen", "keep.gen", "top", "build/b", "deep/top")},
    }
    assert names(loaded(tmp_path, files, "apps")) == ["deep/top", "keep.gen"]


def test_what_is_named_is_read_even_if_excluded(tmp_path):
    files = {"legacy/old.yaml": deployment("old"), "new.yaml": deployment("new"), "manifest": deployment("bare")}
    assert names(loaded(tmp_path, files, exclude=["legacy/**"])) == ["new"]
    assert names(loaded(tmp_path, files, "legacy", "manifest", exclude=["legacy/**"])) == ["bare", "old"]


@pytest.mark.parametrize("asked", [".", "link.yaml"])
def test_a_link_out_of_the_repository_is_listed_and_not_followed(tmp_path, asked):
    write(tmp_path, {"outside.yaml": deployment(), "repo/README": ""})
    (tmp_path / "repo/link.yaml").symlink_to("../outside.yaml")
    result = loaded(tmp_path / "repo", {}, asked)
    assert (result.documents, reasons(result)) == ([], {"link.yaml": "a link that leaves the repository"})


def test_a_pipe_is_read_only_when_named(tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    assert names(loaded(tmp_path, {})) == []
    writer = threading.Thread(target=(tmp_path / "pipe.yaml").write_text, args=(deployment(),), daemon=True)
    writer.start()
    (document,) = loaded(tmp_path, {}, "pipe.yaml").documents
    assert document.ref.origin.literal(("spec",)) is None


def test_standard_input_is_never_edited(tmp_path):
    (document,) = load(Workspace(tmp_path, tmp_path), [], ClusterSettings(), deployment().encode("utf-16")).documents
    assert (document.ref.origin.file, document.ref.origin.literal(())) == ("<stdin>", None)


def test_only_a_manifest_is_unreadable(tmp_path):
    files = {"broken.yaml": deployment(pod="a: [b"), "ci.yaml": "a: [b", "image.json": b"\xff\xd8", "x.yaml": "- 1"}
    result = loaded(tmp_path, files)
    assert [each.at.span().file for each in result.unreadable] == list(reasons(result)) == ["broken.yaml"]


@pytest.mark.parametrize(
    ("name", "text", "pools", "workloads"),
    [
        ("pool.yaml.tpl", NODE_POOL, True, True),
        ("web.yaml.j2", deployment(), False, True),
        ("web.yaml", deployment(pod="# {{ if .Cluster.Spot }}\nnodeSelector: {a: b}\n# {{ end }}"), False, True),
        ("web.yaml", deployment(pod='nodeSelector: {pool: "{{ .Values.pool }}"}'), False, True),
        ("main.jsonnet", "import 'k.libsonnet'", False, True),
        ("main.cue", 'apiVersion: "apps/v1"', False, True),
        ("stack.yaml", "Resources:\n  Group:\n    Type: AWS::EKS::Nodegroup\n    Name: !Ref X\n", True, False),
        ("settings.yaml", "nodeSelector:\n  pool: a\n", False, True),
        ("patches/web.yaml", patch(), False, False),
    ],
)
def test_what_cannot_be_read_is_listed_and_not_judged(tmp_path, name, text, pools, workloads):
    result = loaded(tmp_path, {name: text})
    assert (result.documents, result.unreadable) == ([], [])
    assert [(each.file, each.hides_nodes, each.hides_objects) for each in result.skipped] == [(name, pools, workloads)]


def test_a_template_that_a_pod_carries_as_data_is_no_reason_to_skip_it(tmp_path):
    text = deployment(pod='    args: ["--format={{ .Name }}"]')
    assert names(loaded(tmp_path, {"web.yaml": text})) == ["web"]


def test_a_file_that_is_commented_out_hides_nothing(tmp_path):
    result = loaded(tmp_path, {"web.yaml": "".join(f"# {line}\n" for line in deployment().splitlines())})
    assert (result.documents, result.skipped) == ([], [])


def test_an_incomplete_object_far_from_any_kustomization_is_still_judged(tmp_path):
    assert names(loaded(tmp_path, {"dispatcher/web.yaml": patch()})) == ["web"]


def test_a_file_that_terraform_applies_counts_once(tmp_path):
    resource = 'resource "kubectl_manifest" "a" {\n  yaml_body = templatefile("web.yaml", { pool = "gpu" })\n}\n'
    result = loaded(tmp_path, {"main.tf": resource, "web.yaml": deployment(pod="nodeSelector:\n  pool: ${pool}")})
    assert [pod(each)["nodeSelector"] for each in of_kind(result)] == [{"pool": "gpu"}]


def test_an_override_stands_in_for_the_file(tmp_path):
    assert names(loaded(tmp_path, {"a.yaml": deployment()}, overrides={"a.yaml": deployment("new").encode()})) == [
        "new"
    ]


@pytest.mark.parametrize(
    ("folders", "text", "expected"),
    [
        (("clusters/a", "clusters/b"), deployment(), True),
        (("111111/clusters/prod", "222222/clusters/prod"), deployment(), True),
        (("apps/clusters/prod", "platform/clusters/production"), deployment(), False),
        (("clusters/base", "clusters/prod"), deployment(), False),
        (("db/clusters/a", "db/clusters/b"), "apiVersion: example.com/v1\nkind: Cluster\nspec: {}", False),
    ],
)
def test_the_layout_gives_signs_of_several_clusters(tmp_path, folders, text, expected):
    files = {f"{folder}/a.yaml": text for folder in folders}
    assert bool(loaded(tmp_path, files).several_clusters) is expected
    assert loaded(tmp_path, files, cluster=ClusterSettings(paths=(tmp_path,))).several_clusters == []


@pytest.mark.parametrize("written", ["%TARGET%", "%K8S_POOL%.%ZONE%", "a-%TARGET%", "'%TARGET%'", "@POOL_2@"])
def test_a_fenced_placeholder_makes_only_its_field_unknown(tmp_path, written):
    result = loaded(tmp_path, {"web.yaml": deployment(pod=f"nodeSelector: {{pool: {written}, disk: 50%}}")})
    (document,) = result.documents
    assert (pod(document)["nodeSelector"], result.skipped) == ({"pool": Unknown(written.strip("'")), "disk": "50%"}, [])
