"""File names as a forge knows them."""

import os
import posixpath
from collections.abc import Callable
from functools import cache

from podfit.model.reporting.results import Report
from podfit.sources.files import disk


def from_root(report: Report) -> Callable[[str], str]:
    """Turns a name into its path from the repository's root, through any symbolic link. No file is `.`."""

    @cache
    def rooted(file: str) -> str:
        if disk.exists(file):
            file = os.path.relpath(disk.realpath(file)).replace(os.sep, "/")
        return posixpath.normpath(posixpath.join(report.path_prefix, file))

    return rooted
