"""Tells a build that fails because the repository is broken from one that podfit only cannot carry out."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from podfit.model.doubts import Doubt, other_values
from podfit.model.location import Ref, Span, ref_at
from podfit.model.reporting.findings import Finding
from podfit.sources import placeholders, sniffing
from podfit.sources.files import disk
from podfit.sources.files.ignores import gitignore_in, is_ignored
from podfit.sources.files.membership import absent_at, is_untracked
from podfit.sources.files.walk import is_within
from podfit.sources.renderers.kustomize.patches import Patch
from podfit.sources.renderers.shapes import text_at, written_at
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.yaml.composer import ParseError, compose

_SCRIPTS = re.compile(
    r"(?i:makefile|justfile|taskfile.*|tiltfile|jenkinsfile)|.*\.(?:sh|bash|mk|py|go|ps1)|\.gitlab-ci\.yml"
)
_SCRIPT_FOLDERS = (".", "hack", "scripts", "bin", os.path.join(".github", "workflows"))
_TRAIL = re.compile(r"^kustomize failed: (?:.*(?:recursed accumulation of path '[^']*'|accumulating \w+): \"?)?")
_DUMP = re.compile(r"(?:id resid\.ResId|&?\w*\.?\w*\{|map\[string\]).*")
_NO_TARGET = re.compile(r"(?:matches for Id|strategic merge patch) \"?(\w+)\.[^/ ]*/(\S+)\.[^. ]+?[;\"]")


class RepositoryError(RenderError):
    """Any build of these files would fail."""

    def __init__(self, problem: str, ref: Ref, doubt: Doubt | None = None) -> None:
        super().__init__(problem, finding=_finding(problem, ref, doubt))


def _finding(message: str, ref: Ref, doubt: Doubt | None = None) -> Finding:
    doubts = (Doubt("unresolved", doubt.reason),) if doubt else ()
    advice = "Mend the build: until then, nothing that it would deploy is checked."
    return Finding(message, ref_at(ref.span()), label="the build stops here", advice=advice, doubts=doubts)


def line_of(tree: Tree, path: str, line: int = 1) -> Ref:
    lines = tree.plain.read(path).text.split("\n")
    text = lines[line - 1] if 0 < line <= len(lines) else ""
    start = len(text) - len(text.lstrip()) + 1
    return ref_at(Span(tree.name(path), line, start, len(text) + 1, text))


def unparsable(tree: Tree, path: str) -> RenderError | None:
    """For a file of settings or values."""
    text = tree.plain.read(path).text
    try:
        compose(text)
    except ParseError as error:
        problem = f"{tree.name(path)} cannot be read: {error.problem}"
        is_excused = sniffing.is_template(text) or tree.plain.read(path).problem or tree.plain.load(path).unreadable
        return RenderError(problem) if is_excused else RepositoryError(problem, line_of(tree, path, error.line + 1))
    return None


def missing(tree: Tree, path: str, ref: Ref) -> RenderError:
    """For a file that is named at `ref`. It may be absent by design, and be made or fetched before each build."""
    name = tree.name(path)
    problem = f"{ref.origin.file} needs {name}, which does not exist"
    above = list(tree.folders_above(path))
    ignores = [layer for folder in reversed(above) for layer in gitignore_in(folder)]
    if not isinstance(placeholders.mark(name), str):
        return RenderError(f"{name} is not known")
    for _, remedy in absent_at(tree.workspace.memo, path):
        return RenderError(f"{name} is not there, since {remedy.problem}", remedy=remedy)
    if any(is_ignored(each, ignores) for each in (path, *(folder + os.sep for folder in (path, *above)))):
        return RenderError(f"{name} is ignored by Git, and is not there")
    if any(is_within(path, submodule) for submodule in _submodules(tree, above)):
        return RenderError(f"{name} is in a Git submodule that is not checked out")
    if is_untracked(tree.workspace.memo, path):
        problem = f"{ref.origin.file} needs {name}, which is not added to Git"
    writer = next(
        (each for each in _scripts(tree, above) if os.path.basename(path) in tree.plain.read(each).text), None
    )
    return RepositoryError(
        problem, ref, other_values(f"{tree.name(writer)} names it too, and may write it.") if writer else None
    )


def missing_values(tree: Tree, path: str, ref: Ref, doubt: Doubt | None) -> list[Finding]:
    """Flux and Argo CD refuse a release whose values file is not there."""
    finding = missing(tree, path, ref).finding if tree.resolve(path) else None
    doubts = (Doubt("unresolved", doubt.reason),) if doubt else ()
    return [replace(finding, doubts=finding.doubts + doubts)] if finding else []


def _submodules(tree: Tree, folders: Sequence[str]) -> Iterator[str]:
    for folder in folders:
        for path in re.findall(r"^\s*path\s*=\s*(.+)", tree.plain.read(os.path.join(folder, ".gitmodules")).text, re.M):
            if not disk.lexists(os.path.join(folder, path.strip(), ".git")):
                yield os.path.normpath(os.path.join(folder, path.strip()))


def _scripts(tree: Tree, above: Sequence[str]) -> Iterator[str]:
    for folder in (os.path.normpath(os.path.join(each, inner)) for each in above for inner in _SCRIPT_FOLDERS):
        names = (name for name in disk.listdir(folder) if "workflows" in folder or _SCRIPTS.fullmatch(name))
        yield from filter(None, (tree.resolve(folder, name) for name in names))


def of_kustomize(
    tree: Tree, error: RenderError, kustomizations: Sequence[str], patches: Sequence[Patch], doubt: str
) -> Finding:
    """`kustomizations` are the files of the build, outermost last."""
    said = str(error)
    if unmatched := _NO_TARGET.search(said):
        for patch in patches:
            if (text_at(patch.data, "kind"), written_at(patch.data, "metadata", "name")) == unmatched.groups():
                name = "/".join(filter(None, (written_at(patch.data, "metadata", "namespace"), unmatched[2])))
                count = "more than one object" if "multiple matches" in said else "no object"
                message = f"The patch for {unmatched[1]} {name} matches {count}, so its overlay does not build"
                return _finding(message, patch.ref.child("metadata", "name"), other_values(doubt))
    inner = re.findall(r"recursed accumulation of path '([^']+)'", said)[-1:]
    files = [file for file in kustomizations if inner and os.path.dirname(file).endswith(os.sep + inner[0])]
    file = (files or kustomizations)[-1]
    cause = _DUMP.sub("", _TRAIL.sub("", said)).strip(" '\":") or said
    named = re.findall(r"'\./([^']+)'", said)[-1:]
    lines = enumerate(tree.plain.read(file).text.split("\n"), 1)
    line = next((number for number, text in lines if named and named[0] in text), 1)
    return _finding(
        f"{tree.name(os.path.dirname(file))} does not build: {cause}", line_of(tree, file, line), other_values(doubt)
    )
