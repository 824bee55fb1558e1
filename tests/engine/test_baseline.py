import json
from pathlib import Path

import jsonschema
import pytest

from podfit.engine.baseline import apply_baseline, write_baseline
from podfit.model.location import Span
from podfit.model.reporting.results import Place
from podfit.model.settings import UsageError
from podfit.sources.schemas import load_schema
from tests.report.samples import ERROR, NOTE, TAINT, WARNING, report, result


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path("known.json")


def test_the_file_is_sorted_and_free_of_places(path):
    write_baseline(path, report(result("b"), result("a", WARNING)))
    first = path.read_text()
    write_baseline(path, report(result("a", WARNING, place=TAINT), result("b", finding={"message": "reworded"})))
    assert path.read_text() == first
    assert first.splitlines()[3] == (
        '    {"cluster": "default", "object": "Deployment/shop/a", "rule": "missing-toleration", '
        '"severity": "warning", "fingerprint": "f-a"},'
    )
    jsonschema.validate(json.loads(first), load_schema("baseline"))
    assert list(Path().iterdir()) == [path]


@pytest.mark.parametrize(("severity", "left"), [(NOTE, ["f-new"]), (WARNING, ["f-new"]), (ERROR, ["f-old", "f-new"])])
def test_a_known_finding_is_left_out_until_it_gets_graver(path, severity, left):
    write_baseline(path, report(result("old", WARNING)))
    after = apply_baseline(path, report(result("old", severity, place=TAINT), result("new"), known=5))
    assert [each.fingerprint for each in after.results] == left
    assert (after.known, after.coverage.hints) == (7 - len(left), ())


def test_one_entry_excuses_one_finding(path):
    write_baseline(path, report(result()))
    assert len(apply_baseline(path, report(result(), result(place=TAINT))).results) == 1


def test_one_unreadable_file_does_not_excuse_another(path):
    def broken(file, fingerprint):
        return result(rule="unreadable-file", place=Place(Span(file)), fingerprint=fingerprint)

    write_baseline(path, report(broken("apps/old.yaml", "first")))
    after = apply_baseline(path, report(broken("new.yaml", "first"), broken("old.yaml", "second"), path_prefix="apps"))
    assert [each.place.span.file for each in after.results] == ["new.yaml"]


def test_entries_that_match_nothing_earn_a_hint(path):
    write_baseline(path, report(result("a"), result("b\U0001f600\udcff"), result("c")))
    (hint,) = apply_baseline(path, report(result("a"))).coverage.hints
    assert hint.startswith("2 entries in known.json matched nothing")


def test_an_empty_baseline_excuses_nothing(path):
    write_baseline(path, report())
    assert len(apply_baseline(path, report(result())).results) == 1


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (None, "the baseline known.json does not exist; --write-baseline known.json makes it"),
        (b"", "known.json:1:1: the baseline is not valid JSON"),
        (b'{\n"version": 1,\n<<<<<<< HEAD\n', "known.json:3:1: the baseline is not valid JSON"),
        (b"[" * 100_000, "known.json:1:1: the baseline is not valid JSON"),
        (b"\n\xff", "known.json:2:1: the baseline cannot be read"),
        (b'{\n"version": 2}', "known.json:2:1: a newer podfit wrote this baseline: it has version 2"),
        (b'{"version": 1, "findings": [\n7]}', "known.json:2:1: findings[0]: expected a mapping, found a whole number"),
        (b"null", "known.json:1:1: expected a mapping, found nothing"),
    ],
    ids=["missing", "empty", "conflict", "deep", "binary", "newer", "bad entry", "null"],
)
def test_a_file_that_cannot_be_trusted_stops_the_run(path, content, expected):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(UsageError) as raised:
        apply_baseline(path, report(result()))
    assert str(raised.value).startswith(expected)


def test_rewriting_keeps_the_link_and_the_permissions(path):
    real = Path("real.json")
    real.touch(0o600)
    path.symlink_to(real)
    write_baseline(path, report(result()))
    assert path.is_symlink() and "f-api" in real.read_text() and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "why"), [("/dev/null/a.json", "file exists"), (".", "not a regular file")])
def test_a_place_that_cannot_be_written_is_a_usage_error(path, name, why):
    with pytest.raises(UsageError, match=why):
        write_baseline(Path(name), report())
