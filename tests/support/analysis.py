"""Runs podfit in this process on a few objects."""

import re
import tempfile
from pathlib import Path
from textwrap import dedent

from podfit.engine.check import check
from podfit.engine.project import open_project
from podfit.engine.request import Request
from tests.support.repository import write


def example_files(text):
    """A line `# file: NAME` starts another file; what comes before the first is `manifests.yaml`."""
    parts = re.split(r"^# file: (\S+)\n", dedent(text).lstrip("\n"), flags=re.MULTILINE)
    return dict(zip(["manifests.yaml", *parts[1::2]], parts[::2], strict=True))


def project_of(files):
    """`files` is as for `write`, or one text as for `example_files`."""
    with tempfile.TemporaryDirectory() as folder:
        write(folder, example_files(files) if isinstance(files, str) else files)
        return open_project(Request(cwd=Path(folder).resolve()))


def graph_of(files):
    return project_of(files).graphs[0]


def results_of(files, rule=None):
    return [result for result in check(project_of(files)).results if rule in (None, result.rule)]


def outcomes_of(files, rule):
    """Each of the rule's findings, as its level, its object's name and the text that it points at."""
    return [
        (str(result.severity), result.object and result.object.name, pointed_at(result.place))
        for result in results_of(files, rule)
    ]


def pointed_at(place):
    return place.span.text[place.span.column - 1 : place.span.end_column - 1]
