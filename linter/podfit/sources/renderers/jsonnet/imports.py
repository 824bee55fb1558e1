"""The files that a Jsonnet file imports. An import is always a literal, so they are known before it runs."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from podfit.sources.files import disk
from podfit.sources.renderers.tree import RenderError, Tree

_TOKEN = re.compile(
    r"""\bimport(str|bin)?\s*@?(?:'([^'\n]*)'|"([^"\n]*)")"""
    r"""|//.*|#.*|/\*(?s:.*?)\*/|\|\|\|(?s:.*?)\|\|\||@"[^"]*"|@'[^']*'|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'"""
)


@dataclass
class Imports:
    """Paths are absolute."""

    texts: dict[str, str] = field(default_factory=dict)
    """The entry file first."""
    found: dict[tuple[str, str], str] = field(default_factory=dict)
    """By the importing file's folder and what it writes."""


def imports_of(tree: Tree, entry: str, libraries: Sequence[str] = ()) -> Imports:
    imports, pending = Imports(), [(entry, True)]
    search_path = [*libraries, *_search_path(tree, entry)]
    for file, is_code in pending:
        if file in imports.texts:
            continue
        with suppress(RenderError):
            text = imports.texts[file] = tree.text(file)
            folder = os.path.dirname(file)
            for reference, kind in tree.once(("imports", file), partial(_written, text)) if is_code else ():
                paths = (tree.resolve(each, reference) for each in (folder, *search_path))
                if path := next((each for each in paths if each and disk.isfile(each)), None):
                    imports.found[folder, reference] = path
                    pending.append((path, not kind))
    return imports


def _written(text: str) -> list[tuple[str, str]]:
    tokens = _TOKEN.findall(text) if "import" in text else ()
    return [(single or double, kind) for kind, single, double in tokens if single or double]


def _search_path(tree: Tree, entry: str) -> list[str]:
    """Tanka's and jsonnet-bundler's, which is also what scripts mostly pass with `-J`."""
    above = list(tree.folders_above(entry))
    tops = [each for each in above if disk.isfile(os.path.join(each, "jsonnetfile.json"))][:1] or above
    return [*above[:1], *(os.path.join(top, name) for top in tops for name in ("lib", "vendor")), *tops]
