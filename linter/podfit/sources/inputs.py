"""Sums up what a program would have been given, so that `--base` can tell whether a change touches it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from podfit.model.doubts import Doubt
from podfit.sources.files import disk
from podfit.sources.files.walk import bounds_of, is_within, real_path_within, walk
from podfit.sources.files.workspace import Workspace
from podfit.sources.limits import MAX_FILE_BYTES
from podfit.sources.text.deployable import NEVER_READ

_OWN_FOLDER = re.compile(r"\$\{(?:path\.\w+|get_(?:original_)?terragrunt_dir\(\))\}")
_COMPUTED = re.compile(r"\{\{[^{}]*\}\}|\$\{[^{}]*\}|%[sv]")
_HIDDEN = re.compile(r"(?:^|/)\.\w")
_PATH = re.compile(r"(?<![\w.*/-])[\w*-]*+[./][\w.*/-]*")


def with_inputs(
    workspace: Workspace, skipped: list[Doubt], inputs: Callable[[], tuple[Iterable[str], object]]
) -> list[Doubt]:
    """Fills in `inputs` where a program failed. The function gives absolute paths, and any other data."""
    failed = [each for each in skipped if each.remedy and each.remedy.program_failed and not each.inputs]
    if not failed:
        return skipped
    files, data = inputs()
    contents = [(file, sha256(disk.content(file, MAX_FILE_BYTES)[0]).hexdigest()) for file in set(files)]
    # The base is read in another folder.
    parts = sorted(repr(each).replace(repr(str(workspace.root))[1:-1], "") for each in (*contents, data))
    digest = sha256(repr(parts).encode()).hexdigest()
    return [replace(each, inputs=digest) if each in failed else each for each in skipped]


def with_named_files(workspace: Workspace, files: Iterable[str]) -> set[str]:
    """For code that could not be run: also the files and folders that it may name, and those that the files name."""
    bounds = bounds_of(workspace, [workspace.root])
    found = set(files)
    waiting = list(found)
    for file in waiting:
        for path in _named_in(file, bounds):
            if disk.isdir(path):
                found.update(walk(workspace, [Path(path)], asked=False).files if not is_within(file, path) else ())
            elif path not in waiting and not path.endswith(NEVER_READ):
                found.add(path)
                waiting.append(path)
    return found


def _named_in(file: str, bounds: list[str]) -> Iterator[str]:
    """A part that is computed matches any name."""
    folder = os.path.dirname(file)
    text = _OWN_FOLDER.sub(".", disk.content(file, MAX_FILE_BYTES)[0].decode(errors="replace"))
    words = {*_PATH.findall(text), *_PATH.findall(_COMPUTED.sub("*", text))}
    for pattern in {os.path.normpath(re.sub(r"\*+", "*", word)) for word in words if re.search(r"\w", word)}:
        if not os.path.isabs(pattern) and real_path_within(os.path.join(folder, pattern.partition("*")[0]), bounds):
            names = (each for each in disk.glob(folder, pattern) if each == pattern or not _HIDDEN.search(each))
            paths = (os.path.normpath(os.path.join(folder, each)) for each in names)
            yield from (path for path in paths if real_path_within(path, bounds))
