"""Fills in the variables in what a renderer wrote."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from podfit.model.location import Ref
from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.documents import Document
from podfit.sources.renderers.jobs import PostBuild
from podfit.sources.renderers.layers import Layer, LayeredOrigin
from podfit.sources.renderers.shapes import at, text_at, with_leaves
from podfit.sources.renderers.tree import Tree
from podfit.sources.yaml.composer import ParseError, compose

_OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"
_BRACED = re.compile(r"\$?\$\{(\w+)(\^\^|,,)?[^{}]*\}")
_STAYS_QUOTED = re.compile(r"""\n|: | #|^[\s\[{"'*&!|>%@`#]|[\s:]$""")


def substitution(tree: Tree) -> Callable[[str], str]:
    """Fills in the cluster's `variables` in one document's text. Any other stays, and so reads as unknown."""
    return lambda text: placeholders.substitute(text, tree.cluster.variables)


def after_post_build(document: Document, post_build: PostBuild | None) -> Document:
    """As Flux substitutes, except that a variable with no known value stays unknown."""
    marks = (text_at(document.data, "metadata", key, _OPT_OUT) for key in ("labels", "annotations"))
    if post_build is None or "disabled" in marks:
        return document
    data = with_leaves(document.data, partial(_substituted, post_build))
    if data == document.data:
        return document
    return replace(document, data=data, ref=Ref(LayeredOrigin(data, [Layer(document.data, document.ref)])))


def _substituted(post_build: PostBuild, leaf: object) -> object:
    def value(match: re.Match[str]) -> str:
        text = placeholders.substitute(match[0], post_build.variables, use_defaults=post_build.is_complete)
        known = post_build.variables.get(match[1]) if match[2] and not match[0].startswith("$$") else None
        return text if known is None or "$" in known else known.upper() if match[2] == "^^" else known.lower()

    if not isinstance(leaf, Unknown):
        return leaf
    if leaf.text.startswith("$") and leaf.text[1:] in post_build.variables:
        # Flux leaves a variable without braces as it is.
        return leaf.text
    # Twice, for a variable in another's default.
    text = _BRACED.sub(value, _BRACED.sub(value, leaf.text))
    if text == leaf.text or _STAYS_QUOTED.search(leaf.text):
        return placeholders.mark(text)
    # Flux writes the object out afresh, without the file's quotes, so "${COUNT}" may become a number.
    try:
        parsed = at(compose(f"value: {text}"), "value")
    except ParseError:
        return Unknown(text)
    return parsed
