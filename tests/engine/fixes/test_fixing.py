"""The fixing loop, around a small check: validation, and an error for any pod that selects `pool: "0"`."""

import subprocess

import pytest

from podfit.engine.fixes.fixing import fix
from podfit.model.meta import Unit
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.results import Place, Report, Result
from podfit.model.settings import UsageError
from podfit.readers.fields import read_meta
from podfit.readers.validation import validate
from podfit.sources.files.workspace import decode
from podfit.sources.yaml.manifests import parse_manifests
from tests.support.repository import write
from tests.support.tools import require


def pod(name, spec):
    return f"apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec: {spec}\n"


def run(folder, *, unsafe=False, editable=True, runs=None):
    def check(overrides):
        if runs is not None:
            runs.append(overrides)
        results = []
        for path in sorted(folder.glob("*.yaml")):
            text = decode(overrides.get(path.name, path.read_bytes()))
            for document in parse_manifests(path.name, text, Unit("."), {}, editable=editable).documents:
                found = list(validate(document))
                if document.data["spec"].get("nodeSelector") == {"pool": "0"}:
                    found.append(Finding("no such pool", document.ref, read_meta(document)))
                results += (
                    Result("rule", Severity.ERROR, "default", Place(f.at.span()), (), f"{f.subject} {f.key}", f)
                    for f in found
                )
        return Report(tuple(results))

    return fix(check, check({}), folder, unsafe=unsafe)


def test_fixes_apply_together_and_only_on_writing(tmp_path):
    text = pod("a", "{nodeSelector: {gpu: true}} # keep") + "---\n" + pod("b", "{toleration: []}")
    path = write(tmp_path, {"a.yaml": text}) / "a.yaml"
    path.chmod(0o640)
    runs = []
    fixed = run(tmp_path, runs=runs)
    assert fixed.applied == ("a.yaml: rename spec.toleration to tolerations", 'a.yaml: set nodeSelector.gpu to "true"')
    assert (fixed.report.results, len(runs), path.read_text()) == ((), 2, text)
    fixed.write()
    assert path.read_text() == text.replace("true", '"true"').replace("toleration", "tolerations")
    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o640, [path])


def test_a_fix_that_brings_a_new_error_is_declined_alone(tmp_path):
    write(tmp_path, {f"{n}.yaml": pod(f"p{n}", f"{{nodeSelector: {{pool: {n}}}}}") for n in range(3)})
    fixed = run(tmp_path)
    assert [change.name for change in fixed.changes] == ["1.yaml", "2.yaml"]
    assert fixed.declined == (
        '0.yaml: set nodeSelector.pool to "0": a second check finds a new error (rule: no such pool)',
    )
    assert [result.object.name for result in fixed.report.results] == ["p0"]


def test_many_bad_fixes_take_few_checks(tmp_path):
    write(tmp_path, {f"{n}.yaml": pod(f"p{n}", f"{{nodeSelector: {{pool: {n % 2}}}}}") for n in range(40)})
    runs = []
    fixed = run(tmp_path, runs=runs)
    assert (len(fixed.applied), len(fixed.declined), len(runs)) == (20, 20, 4)


def test_several_fixes_share_a_line(tmp_path):
    write(tmp_path, {"a.yaml": pod("a", "{overhead: {Memory: 1Gi, cpu: 1}, nodeSelector: {a: 1, b: 2}}")})
    (change,) = run(tmp_path).changes
    assert change.after.decode() == pod("a", '{overhead: {memory: 1Gi, cpu: 1}, nodeSelector: {a: "1", b: "2"}}')


def test_judgement_needs_the_flag_and_rendered_text_is_never_edited(tmp_path):
    write(tmp_path, {"a.yaml": pod("a", "{overhead: {memory: 1GB}}")})
    assert run(tmp_path).changes == run(tmp_path, unsafe=True, editable=False).changes == ()
    assert b"1Gi" in run(tmp_path, unsafe=True).changes[0].after


def test_git_applies_the_diff(tmp_path):
    require("git")
    text = pod("%s", "{nodeSelector: {a: 1}}")
    names = {"a b.yaml": (text % "a").rstrip(), 'é"b.yaml': "\ufeff" + (text % "b").replace("\n", "\r\n")}
    write(tmp_path, {name: content.encode() for name, content in names.items()})
    fixed = run(tmp_path)
    subprocess.run(["git", "apply"], input=fixed.diff().encode(), cwd=tmp_path, check=True, capture_output=True)
    assert {name: (tmp_path / name).read_bytes().decode() for name in names} == {
        name: content.replace("a: 1", 'a: "1"') for name, content in names.items()
    }


def test_nothing_is_written_if_any_file_changed_meanwhile(tmp_path):
    write(tmp_path, {f"{name}.yaml": pod(name, "{nodeSelector: {a: 1}}") for name in "ab"})
    fixed = run(tmp_path)
    (tmp_path / "b.yaml").write_text("mine")
    with pytest.raises(UsageError, match=r"b\.yaml changed"):
        fixed.write()
    assert [(tmp_path / name).read_bytes() for name in ("a.yaml", "b.yaml")] == [fixed.changes[0].before, b"mine"]


def test_a_link_is_followed_only_within_the_repository(tmp_path):
    write(tmp_path, {name: pod(name[-1], "{nodeSelector: {a: 1}}") for name in ("outside/a", "repo/inside/b")})
    (tmp_path / "repo/a.yaml").symlink_to(tmp_path / "outside/a")
    (tmp_path / "repo/b.yaml").symlink_to("inside/b")
    fixed = run(tmp_path / "repo")
    fixed.write()
    assert fixed.declined == ('a.yaml: set nodeSelector.a to "1": a link leads out of the repository',)
    assert ['"1"' in (tmp_path / name).read_text() for name in ("outside/a", "repo/inside/b")] == [False, True]
    assert (tmp_path / "repo/b.yaml").is_symlink()
