"""Values that a script or a person passes to helm. Each file is read as a release that is known by its values."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from podfit.model.doubts import Doubt, unread_input
from podfit.model.grouping import grouped
from podfit.model.meta import Unit
from podfit.sources.documents import Loaded
from podfit.sources.renderers.helm.blocks import misplaced
from podfit.sources.renderers.helm.guessing.from_values import FromValues
from podfit.sources.renderers.helm.values import values_file
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.tree import Tree

_REASON = "values that nothing here installs; only what they state is checked"
_DOUBT = Doubt(
    "unresolved",
    "Nothing here installs these values, so their chart, their cluster and further values are not known. "
    "Name the chart and the file under `helmValues` in .podfit.yaml.",
)
_VALUES = re.compile(r"(?:values|(?:^|/)(?:overrides?|helm|charts?)/).*\.ya?ml$", re.IGNORECASE)
_SHARED = re.compile(r"(?:values|(?:values[-._])?(?:common|base|shared|defaults?)(?:[-._]values)?)\.ya?ml")


def are_values(name: str) -> bool:
    return _VALUES.search(name) is not None


def read_uninstalled(tree: Tree, files: Sequence[str]) -> Loaded:
    """A folder's shared file, such as `common.yaml`, goes under each other one that has some of its keys."""
    loaded = Loaded()
    own = [file for file in files if not tree.cluster.names_another(tree.name(file))]
    for beside in grouped(own, os.path.dirname).values():
        layers = {file: layer for file in beside if (layer := values_file(tree, file))}
        shared = [file for file in layers if _SHARED.fullmatch(os.path.basename(file))]
        under = {
            file: [each for each in shared if layers[each].data.keys() & layers[file].data.keys()]
            for file in layers
            if file not in shared
        }
        under |= {file: [] for file in shared if not any(file in each for each in under.values())}
        for file, lower in under.items():
            loaded.add(_release(tree, file, [layers[each] for each in (*lower, file)]))
        loaded.skipped += (unread_input(tree.name(file), _REASON, objects=True) for file in beside)
        loaded.reached.update(map(tree.name, layers))
        loaded.ignored += (each for file in layers for each in misplaced(layers[file], tree.name(file)))
    return loaded


def _release(tree: Tree, file: str, layers: Sequence[Layer]) -> Loaded:
    stem = re.sub(r"[-._]?values[-._]?", "", os.path.basename(file).rpartition(".")[0])
    name = stem if stem and len(layers) == 1 else os.path.basename(os.path.dirname(file))
    unit = Unit(tree.name(file), rendered=True, doubt=_DOUBT)
    values = FromValues(Release(name=name, ref=layers[-1].ref, kind="Values"), unit, layers)
    loaded = values.spawned()
    loaded.documents = [replace(each, unit=unit) for each in (*values.guessed(name), *loaded.documents)]
    return loaded
