"""The generators of an ApplicationSet that files can answer."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from podfit.model.location import NOWHERE
from podfit.model.verdict import Unknown
from podfit.sources.limits import MAX_DEPLOYMENTS
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.gitops.parameters import Parameters, filled
from podfit.sources.renderers.helm.values import merged_data
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at, written_at
from podfit.sources.yaml.composer import ParseError, compose

_UNKNOWN = Parameters({}, is_complete=False)
_UNDECIDED = "Its ApplicationSet selects or merges by a parameter that only a live system gives."


class Generators:
    def __init__(self, context: Context, *, is_go: bool) -> None:
        self.context, self.is_go = context, is_go

    def generate(self, generator: Any) -> Iterator[Parameters]:
        kind = next((key for key in mapping_at(generator) if key != "selector"), "")
        settings = mapping_at(generator, kind)
        known = {"list": self._list, "git": self._git, "matrix": self._matrix, "merge": self._merge}
        sets = list(islice(known[kind](settings), MAX_DEPLOYMENTS)) if kind in known else [_UNKNOWN]
        for each, values in zip(sets, filled(self.context.tree, settings.get("values"), sets, self.is_go), strict=True):
            parameters = _combined(each, Parameters({"values": values})) if values else each
            verdicts = set(_selected(mapping_at(generator, "selector"), parameters))
            if False not in verdicts:
                yield parameters._replace(doubt=_UNDECIDED) if None in verdicts else parameters

    def _list(self, settings: Any) -> Iterator[Parameters]:
        text = written_at(settings, "elementsYaml")
        more = _parsed(text) if text and not text.lstrip().startswith("{{") else None
        yield from (Parameters(mapping_at(each)) for each in list_at(settings, "elements") + list_at(more))
        if (text and not isinstance(more, list)) or isinstance(at(settings, "elements"), Unknown):
            yield _UNKNOWN

    def _matrix(self, settings: Any) -> Iterator[Parameters]:
        first, second = (mapping_at(settings, "generators", index) for index in (0, 1))
        outer = list(self.generate(first))
        # The second may use the first's parameters. Its `values` may also use its own, so they wait.
        bare = {kind: mapping_at(second, kind) | {"values": None} for kind in second if kind != "selector"}
        for one, generator in zip(outer, filled(self.context.tree, second | bare, outer, self.is_go), strict=True):
            values = next((at(second, kind, "values") for kind in bare), None)
            for other in self.generate(generator):
                both = _combined(other, one)
                (own,) = filled(self.context.tree, values, [both], self.is_go)
                yield _combined(Parameters({"values": own}), both) if own else both

    def _merge(self, settings: Any) -> Iterator[Parameters]:
        keys = list(map(str, list_at(settings, "mergeKeys")))
        first, *later = [list(self.generate(each)) for each in list_at(settings, "generators")] or [[_UNKNOWN]]
        overrides = [(each, list(map(each.flat.get, keys))) for sets in later for each in sets]
        for base in first:
            identity = list(map(base.flat.get, keys))
            for override, other in overrides:
                if None in identity + other and not (base.is_complete and override.is_complete):
                    base = base._replace(is_complete=False, doubt=_UNDECIDED)
                elif identity == other:
                    base = _combined(base, override)
            yield base

    def _git(self, settings: Any) -> Iterator[Parameters]:
        is_folders, prefix = bool(settings.get("directories")), text_at(settings, "pathParamPrefix")
        chosen: dict[bool, dict[str, str]] = {False: {}, True: {}}
        for entry in list_at(settings, "directories" if is_folders else "files"):
            pattern = text_at(entry, "path").removeprefix("./").rstrip("/")
            for file, path in self._below(written_at(settings, "repoURL"), pattern):
                if found := _folder_matching(path, pattern) if is_folders else _file_matching(path, pattern):
                    chosen[at(entry, "exclude") is True][found] = file
        if not chosen[False]:
            yield _UNKNOWN
        for path in sorted(chosen[False].keys() - chosen[True].keys()):
            place = {"path": _of_path(*((path, "") if is_folders else path.rpartition("/")[::2]))}
            content = {} if is_folders else _parsed(self.context.tree.plain.read(chosen[False][path]).text)
            for each in content if isinstance(content, list) else [content]:
                yield Parameters(mapping_at(each) | ({prefix: place} if prefix else place))

    def _below(self, repository: str, pattern: str) -> Iterator[tuple[str, str]]:
        """Each file below the pattern's fixed start, with its path from the top of the repository."""
        fixed = re.split(r"[*?\[]", pattern)[0].split("/")
        start = "/".join(fixed[:-1] if re.search(r"[*?\[]|\.\w+$", pattern) else fixed)
        folder = self.context.local(repository, start) if pattern else None
        for file in self.context.tree.files_under(folder) if folder else ():
            yield file, os.path.normpath(os.path.join(start, os.path.relpath(file, folder))).replace(os.sep, "/")


def _folder_matching(file: str, pattern: str) -> str:
    depth = pattern.count("/") + 1
    steps = file.split("/")[:-1][:depth]
    is_match = len(steps) == depth and fnmatchcase("/".join(steps), pattern) and not steps[-1].startswith(".")
    return "/".join(steps) if is_match else ""


def _file_matching(file: str, pattern: str) -> str:
    return file if fnmatchcase(file, pattern.replace("**/", "*")) else ""


def _of_path(folder: str, file: str) -> dict[str, Any]:
    names = {"basename": folder.rpartition("/")[2]} | ({"filename": file} if file else {})
    normalized = {f"{key}Normalized": re.sub(r"[^a-z0-9.-]", "-", name.lower()) for key, name in names.items()}
    return {"path": folder or ".", "segments": folder.split("/"), **names, **normalized}


def _parsed(text: str) -> Any:
    try:
        return compose(text)
    except ParseError:
        return None


def _combined(lower: Parameters, upper: Parameters) -> Parameters:
    data = merged_data([Layer(lower.data, NOWHERE), Layer(upper.data, NOWHERE)])
    return Parameters(data, lower.is_complete and upper.is_complete, lower.doubt or upper.doubt)


def _selected(selector: Any, parameters: Parameters) -> Iterator[bool | None]:
    """Whether each term holds; None where that is not known."""
    labels = mapping_at(selector, "matchLabels")
    terms = [{"key": key, "operator": "In", "values": [value]} for key, value in labels.items()]
    for term in terms + list_at(selector, "matchExpressions"):
        value, operator = parameters.flat.get(written_at(term, "key")), written_at(term, "operator")
        choices = [written_at(each) for each in list_at(term, "values")]
        holds = value is not None if "Exist" in operator else value in choices
        yield None if value is None and not parameters.is_complete else holds == ("Not" not in operator)
