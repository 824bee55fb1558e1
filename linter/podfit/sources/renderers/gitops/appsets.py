"""Expands an Argo CD ApplicationSet into its Applications, for the generators that files can answer."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice, product
from typing import Any

from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.documents import Document
from podfit.sources.limits import MAX_DEPLOYMENTS
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.helm.values import values_file
from podfit.sources.renderers.shapes import at, descendants, list_at, mapping_at, text_at, written_at

Parameters = dict[str, str]

_PARAMETER = re.compile(r"\{\{-? *(?:\.?([\w.\[\]-]+)|index \.path\.segments (\d+)) *-?\}\}")


def applications(context: Context, document: Document) -> Iterator[Document]:
    """A generator that needs a live system gives one Application, whose parameters are unknown."""
    template, ref = mapping_at(document.data, "spec", "template"), document.ref.child("spec", "template")
    generated = (
        each for generator in list_at(document.data, "spec", "generators") for each in _generate(context, generator)
    )
    for parameters in islice(generated, MAX_DEPLOYMENTS):
        data = {**_filled(template, parameters), "apiVersion": document.api_version, "kind": "Application"}
        yield Document(data, ref, document.unit)


def _generate(context: Context, generator: Any) -> list[Parameters]:
    if elements := list_at(generator, "list", "elements"):
        return [_flat(element) for element in elements]
    if git := mapping_at(generator, "git"):
        shared = _flat({"values": git.get("values")})
        found = _directories(context, git) if git.get("directories") else _files(context, git)
        return [{**shared, **parameters} for parameters in found] or [{}]
    if pair := list_at(generator, "matrix", "generators")[:2]:
        combined = product(*(_generate(context, each) for each in pair))
        return [
            {key: value for part in parts for key, value in part.items()} for parts in islice(combined, MAX_DEPLOYMENTS)
        ]
    return [{}]


def _flat(data: Any) -> Parameters:
    leaves = ((path, value) for path, value in descendants(data) if not isinstance(value, dict | list))
    return {".".join(map(str, path)): written_at(value) for path, value in leaves}


def _below(context: Context, git: dict[Any, Any], pattern: str) -> Iterator[tuple[str, str]]:
    """Each file below the pattern's fixed start, with its path from the top of the repository."""
    start = "/".join(re.split(r"[*?\[]", pattern)[0].split("/")[: -1 if re.search(r"[*?\[]|\.\w+$", pattern) else None])
    folder = context.local(written_at(git, "repoURL"), start)
    for file in context.tree.files_under(folder) if folder and os.path.isdir(folder) else ():
        yield file, os.path.normpath(os.path.join(start, os.path.relpath(file, folder))).replace(os.sep, "/")


def _directories(context: Context, git: dict[Any, Any]) -> list[Parameters]:
    chosen: dict[bool, set[str]] = {False: set(), True: set()}
    for entry in list_at(git, "directories"):
        pattern = text_at(entry, "path").removeprefix("./").rstrip("/")
        depth = pattern.count("/") + 1
        for _, path in _below(context, git, pattern):
            steps = path.split("/")[:-1][:depth]
            if len(steps) == depth and fnmatchcase("/".join(steps), pattern) and not steps[-1].startswith("."):
                chosen[at(entry, "exclude") is True].add("/".join(steps))
    return [_of_path(path) for path in sorted(chosen[False] - chosen[True])]


def _files(context: Context, git: dict[Any, Any]) -> list[Parameters]:
    found = []
    for entry in list_at(git, "files"):
        pattern = text_at(entry, "path").removeprefix("./")
        for file, path in _below(context, git, pattern):
            if fnmatchcase(path, pattern.replace("**/", "*")) and (layer := values_file(context.tree, file)):
                folder, _, name = path.rpartition("/")
                found.append({**_flat(layer.data), **_of_path(folder), "path.filename": name})
    return found


def _of_path(path: str) -> Parameters:
    steps = path.split("/")
    normalized = re.sub(r"[^a-z0-9.-]", "-", steps[-1].lower())
    parameters = {"path": path, "path.path": path, "path.basename": steps[-1], "path.basenameNormalized": normalized}
    return parameters | {f"path[{index}]": step for index, step in enumerate(steps)}


def _filled(data: Any, parameters: Parameters) -> Any:
    if isinstance(data, dict):
        return {_filled(key, parameters): _filled(value, parameters) for key, value in data.items()}
    if isinstance(data, list):
        return [_filled(item, parameters) for item in data]
    if isinstance(data, Unknown):
        return placeholders.mark(_PARAMETER.sub(lambda m: parameters.get(m[1] or f"path[{m[2]}]", m[0]), data.text))
    return data
