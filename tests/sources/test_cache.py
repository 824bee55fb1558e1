import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from podfit.sources.files import cache
from podfit.sources.files.cache import Cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def kept(tmp_path, folder):
    return Cache(tmp_path / "repo")


def test_a_result_is_kept_by_kind_key_and_version(kept, monkeypatch):
    asked = [("a", b"1"), ("a", b"1"), ("b", b"1"), ("a", b"2")]
    assert [kept.once(*each, lambda n=n: n) for n, each in enumerate(asked)] == [0, 0, 2, 3]
    monkeypatch.setattr(cache, "_build", lambda: "another")
    assert kept.once("a", b"1", lambda: 4) == 4


def test_a_damaged_entry_is_computed_again(kept, folder):
    kept.once("a", b"", lambda: "first")
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"first", b"wrong"))
    assert kept.once("a", b"", lambda: "second") == "second"


def test_a_cache_that_cannot_be_written_only_costs_time(kept, folder):
    folder.write_text("a file is in the way")
    assert [kept.once("a", b"", lambda n=n: n) for n in (1, 2)] == [1, 2]


def test_nothing_is_kept_when_off_or_inside_the_repository(tmp_path, folder):
    for unused in (Cache(tmp_path / "repo", enabled=False), Cache(tmp_path)):
        assert unused.once("a", b"", lambda: 1) == 1
    assert not folder.exists()


def test_concurrent_writers_leave_one_whole_entry(kept, folder):
    with ThreadPoolExecutor(8) as pool:
        results = set(pool.map(lambda _: kept.once("a", b"", lambda: "x" * 100_000), range(32)))
    assert (results, len(list(folder.iterdir()))) == ({"x" * 100_000}, 1)


def test_the_oldest_entries_go_and_other_files_stay(kept, folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 10_000)
    folder.mkdir()
    names = ("podfit-" + "1" * 64, "podfit-" + "2" * 64, "mine", "podfit-report.json")
    for age, name in enumerate(names):
        (folder / name).write_bytes(b"x" * 6_000)
        os.utime(folder / name, (1000 - age, 1000 - age))
    kept.once("a", b"", lambda: 1)
    assert [(folder / name).exists() for name in names] == [True, False, True, True]
