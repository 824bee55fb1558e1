"""Expands an Argo CD ApplicationSet into its Applications."""

import re
from collections.abc import Iterator
from itertools import islice

from podfit.model.doubts import other_values
from podfit.sources.documents import Document
from podfit.sources.limits import MAX_DEPLOYMENTS
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.gitops.generators import Generators
from podfit.sources.renderers.gitops.parameters import filled
from podfit.sources.renderers.helm.values import merged, parse_values
from podfit.sources.renderers.layers import Layer, inside
from podfit.sources.renderers.shapes import at, list_at, mapping_at, members, written_at

_CONTROL = re.compile(r"\{\{-?\s*(?:if|range|with)\b")


def applications(context: Context, document: Document) -> Iterator[Document]:
    """A generator that needs a live system gives one Application, whose parameters are unknown."""
    spec, ref = mapping_at(document.data, "spec"), document.ref.child("spec")
    generators = Generators(context, is_go=spec.get("goTemplate") is True)
    for index, generator in enumerate(list_at(spec, "generators")):
        layers = [Layer(mapping_at(spec, "template"), ref.child("template"))]
        for kind, settings in members(generator):
            # The schema makes a generator's template state fields that it does not mean to set.
            if own := _without_blanks(mapping_at(settings, "template")):
                layers.append(Layer(own, ref.child("generators", index, kind, "template")))
        template = merged(layers)
        sets = list(islice(generators.generate(generator), MAX_DEPLOYMENTS))
        stated = [template.data, spec.get("templatePatch")]
        for parameters, (data, patch) in zip(sets, filled(context.tree, stated, sets, generators.is_go), strict=True):
            own_ref, doubt = (template if layers[1:] else layers[0]).ref, parameters.doubt
            if text := written_at(patch):
                layer = parse_values(text, inside(ref.child("templatePatch"), written_at(stated[1])))
                if layer is None or _CONTROL.search(text):
                    doubt = "The templatePatch of its ApplicationSet could not be applied."
                else:
                    data, own_ref, _ = merged([Layer(data, own_ref), layer])
            unit = document.unit._replace(doubt=document.unit.doubt or other_values(doubt))
            yield Document({**data, "apiVersion": document.api_version, "kind": "Application"}, own_ref, unit)


def _without_blanks(data: object) -> object:
    if not isinstance(data, dict):
        return data
    return {key: value for key in data if (value := _without_blanks(at(data, key)))}
