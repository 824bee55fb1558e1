"""Baselines: the findings that a repository has accepted for now, by fingerprint."""

import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from podfit.model.location import Ref, Span
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result
from podfit.model.reporting.wording import counted
from podfit.model.settings import UsageError
from podfit.readers.config.files import read_checked
from podfit.readers.config.mistakes import Mistakes
from podfit.sources.files import disk
from podfit.sources.files.workspace import UnreadableError, read_text
from podfit.sources.files.writing import write_file
from podfit.sources.schemas import load_schema
from podfit.sources.yaml.positions import YamlOrigin

VERSION = 1


def write_baseline(path: Path, report: Report) -> None:
    """One finding to a line, so that a diff shows what was accepted and what was mended."""
    entries = ",".join(f"\n    {line}" for line in sorted(json.dumps(_entry(each, report)) for each in report.results))
    findings = f"[{entries}\n  ]" if entries else "[]"
    write_file(path, f'{{\n  "version": {VERSION},\n  "findings": {findings}\n}}\n'.encode())


def _entry(result: Result, report: Report) -> dict[str, object]:
    file = posixpath.normpath(posixpath.join(report.path_prefix, result.place.span.file))
    return {
        "cluster": result.cluster,
        "object": str(result.object) if result.object else None,
        **({"file": file} if result.rule == "unreadable-file" else {}),
        "rule": result.rule,
        "severity": str(result.severity),
        "fingerprint": result.fingerprint,
    }


def _identity(entry: Mapping[str, object]) -> object:
    """Only their paths tell unreadable files apart, and one must not be excused in place of another."""
    return (entry["cluster"], entry["rule"], entry["file"]) if "file" in entry else entry["fingerprint"]


def apply_baseline(path: Path, report: Report) -> Report:
    """Leaves out what the baseline has, unless it has become graver. One entry excuses one result."""
    accepted: dict[object, list[Severity]] = defaultdict(list)
    for entry in _read_entries(path):
        accepted[_identity(entry)].append(Severity[entry["severity"].upper()])
    excused = set()
    for result in sorted(report.results, key=lambda result: -result.severity):
        levels = accepted[_identity(_entry(result, report))]
        if levels and max(levels) >= result.severity:
            levels.remove(max(levels))
            excused.add(id(result))
    results = tuple(result for result in report.results if id(result) not in excused)
    for risen in results:
        del accepted[_identity(_entry(risen, report))][:1]
    hints = report.coverage.hints
    if stale := sum(map(len, accepted.values())):
        entries = counted(stale, "entry", "entries")
        hints += (f"{entries} in {path.name} matched nothing in this run; --write-baseline drops what is mended.",)
    coverage = replace(report.coverage, hints=hints)
    return replace(report, results=results, known=report.known + len(excused), coverage=coverage)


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
