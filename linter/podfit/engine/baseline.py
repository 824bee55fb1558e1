"""Baselines: the findings that a repository has accepted for now, by fingerprint."""

import json
import os
import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from podfit.engine.baseline_scope import Scope
from podfit.model.grouping import grouped
from podfit.model.location import Ref, Span
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result
from podfit.model.reporting.wording import counted
from podfit.model.settings import UsageError
from podfit.readers.config.files import read_checked
from podfit.readers.config.mistakes import Mistakes
from podfit.sources.files import disk
from podfit.sources.files.workspace import UnreadableError, read_text
from podfit.sources.files.writing import refuse_misleading_link, write_file
from podfit.sources.schemas import load_schema
from podfit.sources.yaml.positions import YamlOrigin

VERSION = 1
Entry = Mapping[str, Any]


def uncovered_entries(path: Path, scope: Scope) -> list[Entry]:
    """Those in the file that the run cannot call mended. Raises `UsageError` rather than lose what it cannot read."""
    if not disk.isfile(path):
        return []
    refuse_misleading_link(path)
    if not path.stat().st_size:
        return []
    try:
        return [entry for entry in _read_entries(path) if not scope.covers(entry)]
    except UsageError as error:
        if scope.covers_everything and _is_damaged_baseline(path):
            return []
        raise UsageError(f"{error}\nThe file is unchanged; remove it to start a new baseline.") from None


def _is_damaged_baseline(path: Path) -> bool:
    """As by a conflict in a merge. Not one from a newer podfit, and not some other file."""
    try:
        return re.search(rf'"version": {VERSION},\s*"findings"', read_text(path)) is not None
    except UnreadableError:
        return False


def write_baseline(path: Path, report: Report, uncovered: Sequence[Entry] = ()) -> tuple[int, int]:
    """Gives the number of entries, and how many of them only `uncovered` has.

    One finding to a line, so that a diff shows what was accepted and what was mended.
    """
    found = [entry for entry in _entries_of(report) if _level(entry) > Severity.NOTE]
    merged = _gravest(found, uncovered)
    entries = ",".join(f"\n    {line}" for line in sorted(map(json.dumps, merged)))
    findings = f"[{entries}\n  ]" if entries else "[]"
    write_file(path, f'{{\n  "version": {VERSION},\n  "findings": {findings}\n}}\n'.encode())
    return len(merged), len(merged) - len(found)


def _entries_of(report: Report) -> list[Entry]:
    """Under `--base`, the old findings too, and the new ones at the level that the change gives them."""
    lists = (report.results, report.without_base)
    return _gravest(
        *([_entry(each, report) for each in results if _may_be_accepted(each, report)] for results in lists)
    )


def _may_be_accepted(result: Result, report: Report) -> bool:
    return report.rules[result.rule].about != "gate"


def _gravest(*lists: Sequence[Entry]) -> list[Entry]:
    """Their union. A finding that several of them have gets the gravest of its levels."""
    union: dict[object, Entry] = {}
    for entries in lists:
        repeats: Counter[object] = Counter()
        for entry in entries:
            identity = _identity(entry)
            repeats[identity] += 1
            key = identity, repeats[identity]
            union[key] = max(union.get(key, entry), entry, key=_level)
    return list(union.values())


def _level(entry: Entry) -> Severity:
    return Severity[entry["severity"].upper()]


def _entry(result: Result, report: Report) -> Entry:
    file = posixpath.normpath(posixpath.join(report.path_prefix, result.place.span.file))
    return {
        "cluster": result.cluster,
        "object": str(result.object) if result.object else None,
        **({"file": file} if report.rules[result.rule].about == "files" else {}),
        "rule": result.rule,
        "severity": str(result.severity),
        "fingerprint": result.fingerprint,
        **({"worsenedTo": result.finding.message} if result.worsened else {}),
    }


def _identity(entry: Entry) -> object:
    """Only their paths tell unreadable files apart, and one must not be excused in place of another."""
    return (entry["cluster"], entry["rule"], entry["file"]) if "file" in entry else entry["fingerprint"]


def apply_baseline(path: Path, report: Report) -> Report:
    """Leaves out what the baseline has, unless it has become graver or worse. One entry excuses one result."""
    entries = _read_entries(path)
    accepted = grouped(entries, _identity)
    excused = set()
    for result in sorted(report.results, key=lambda result: -result.severity):
        unused = accepted.get(_identity(_entry(result, report)), [])
        if fitting := [entry for entry in unused if _excuses(entry, result) and _may_be_accepted(result, report)]:
            unused.remove(max(fitting, key=_level))
            excused.add(id(result))
    results = tuple(result for result in report.results if id(result) not in excused)
    hints = report.coverage.hints
    if stale := (Counter(map(_identity, entries)) - Counter(map(_identity, _entries_of(report)))).total():
        count = counted(stale, "entry", "entries")
        hints += (f"{count} in {path.name} matched nothing in this run; --write-baseline drops what is mended.",)
    coverage = replace(report.coverage, hints=hints)
    return replace(report, results=results, known=report.known + len(excused), coverage=coverage)


def _excuses(entry: Entry, result: Result) -> bool:
    """An entry for what the base had does not accept that a change makes it worse."""
    return _level(entry) >= result.severity and (
        not result.worsened or entry.get("worsenedTo") == result.finding.message
    )


def _read_entries(path: Path) -> Any:
    name = os.path.relpath(path)
    if not disk.lexists(path):
        raise UsageError(f"the baseline {name} does not exist; --write-baseline {name} makes it")
    schema, mistakes = load_schema("baseline"), Mistakes(f"the baseline {name}")
    try:
        text = read_text(path)
        data = json.loads(text)
    except UnreadableError as error:
        raise UsageError(f"{name}:{error.line}:1: the baseline cannot be read: {error}") from None
    except (ValueError, RecursionError) as error:
        where = Span(name, getattr(error, "lineno", 1), getattr(error, "colno", 1))
        mistakes.add_at(where, f"the baseline is not valid JSON: {getattr(error, 'msg', error)}")
    else:
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > VERSION:
            problem = f"a newer podfit wrote this baseline: it has version {version}, and this podfit reads {VERSION}"
            mistakes.add_at(Ref(YamlOrigin(name, text), ("version",)).span(), problem)
        elif not Draft202012Validator(schema).is_valid(data):
            data = read_checked(path, name, schema, mistakes).value
    mistakes.raise_any()
    return data["findings"]
