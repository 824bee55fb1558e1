import json
import subprocess

from podfit.model.location import Span, ref_at
from podfit.model.settings import ClusterSettings, Stated
from tests.sources.renderers.support import POD, deployment, loaded, names, place, reasons
from tests.support.repository import podfit, write

FILES = {
    "web.in": deployment(pod="nodeSelector: {pool: POOL}"),
    "web.cue": 'apiVersion: "apps/v1"\nname: "web"\nnodeSelector: pool: "gpu"\n',
    "web.yaml": deployment(),
}


def with_command(root, command, **workspace):
    stated = Stated({"command": ("sh", "-c", command), "folder": root}, ref_at(Span(".podfit.yaml", 4)))
    return loaded(root, FILES, cluster=ClusterSettings(render=stated), **workspace)


def test_it_runs_only_when_allowed(tmp_path):
    result = with_command(tmp_path, "touch ran")
    assert not (tmp_path / "ran").exists()
    assert {each.remedy.key for each in result.skipped} == {"allow-exec", "unrendered-template"}


def test_its_output_takes_the_place_of_its_sources(tmp_path):
    result = with_command(tmp_path, "sed s/POOL/gpu/ web.in", allow_exec=True)
    assert (names(result), result.skipped) == (["web"], [])
    assert place(result.documents[0], *POD, "nodeSelector", "pool") == "web.cue:3"


def test_a_failure_is_listed_with_what_it_said(tmp_path):
    result = with_command(tmp_path, "cat web.in; echo no luck in $PODFIT_CLUSTER >&2; exit 3", allow_exec=True)
    assert reasons(result)[".podfit.yaml"] == "the render command failed: no luck in default"


def test_it_runs_on_each_side_of_a_change(tmp_path):
    config = "render: sh make.ts\ninventory: complete\npools: [{name: a, labels: {pool: a}, min: 1, max: 3}]\n"
    write(tmp_path, {".podfit.yaml": config, "web.in": FILES["web.in"], "make.ts": "sed s/POOL/a/ web.in"})
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.test"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], cwd=tmp_path, check=True)

    def new_errors():
        run = podfit(tmp_path, "check", "--allow-exec", "--base", "HEAD", "--format", "json")
        return [each["rule"] for each in json.loads(run.stdout)["findings"] if each["severity"] == "error"]

    write(tmp_path, {"make.ts": "sed s/POOL/b/ web.in"})
    assert new_errors() == ["unsatisfiable-affinity"]
    subprocess.run([*git, "commit", "-qam", "Break"], cwd=tmp_path, check=True)
    assert new_errors() == []


def test_json_streams_typed_lists_and_misspelt_objects_are_all_read(tmp_path):
    pod = {"apiVersion": "v1", "metadata": {"name": "a"}}
    objects = [pod | {"kind": "Pod"}, pod | {"kind": "PodList", "items": [pod]}, pod | {"Kind": "Pod"}]
    write(tmp_path, {"out": "\n".join(map(json.dumps, objects))})
    result = with_command(tmp_path, "cat out", allow_exec=True)
    assert [each.kind for each in result.documents if each.unit.rendered] == ["Pod", "Pod", ""]
