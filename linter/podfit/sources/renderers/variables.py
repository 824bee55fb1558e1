"""Fills in the variables in what a renderer wrote."""

import re
from collections.abc import Callable

from podfit.sources import placeholders
from podfit.sources.renderers.jobs import PostBuild
from podfit.sources.renderers.tree import Tree

_OPTED_OUT = re.compile(r"""kustomize\.toolkit\.fluxcd\.io/substitute["']?: *["']?disabled""")


def substitution(tree: Tree, post_build: PostBuild | None = None) -> Callable[[str], str]:
    """A function over one document's text. A variable with no known value stays, and so reads as unknown."""
    if post_build is None:
        return lambda text: placeholders.substitute(text, tree.cluster.variables)
    variables, is_complete = post_build
    return lambda text: (
        text if _OPTED_OUT.search(text) else placeholders.substitute(text, variables, use_defaults=is_complete)
    )
