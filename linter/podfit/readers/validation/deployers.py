"""Near misses in the fields by which Argo CD and Flux give a release its values and patches."""

from collections.abc import Iterator

from podfit.model.reporting.wording import nearest
from podfit.readers.fields import Field
from podfit.readers.validation.faults import Fault, Mend
from podfit.sources.documents import Document

# For each mapping, the fields that bear on pods, and the real ones that look like those.
_ARGO_SOURCE = {
    "": ("helm kustomize", ""),
    "helm": ("valueFiles values valuesObject parameters", "fileParameters"),
    "kustomize": ("patches components replicas", ""),
}
_FLUX = {
    "HelmRelease": {
        "spec": ("values valuesFrom postRenderers", ""),
        "spec.chart.spec": ("valuesFiles", "valuesFile"),
    },
    "Kustomization": {
        "spec": ("patches components postBuild", "path"),
        "spec.postBuild": ("substitute substituteFrom", "substituteStrategy"),
    },
}
_NEAR = 0.85


def deployer_faults(document: Document) -> Iterator[Fault]:
    root = Field(document.data, document.ref.origin)
    spec = root.at("spec", "template", "spec") if document.kind == "ApplicationSet" else root["spec"]
    tables = [(root, _FLUX[document.kind])] if document.kind in _FLUX else []
    for top, table in tables or [(source, _ARGO_SOURCE) for source in (spec["source"], *spec["sources"])]:
        for path, (bearing, others) in table.items():
            holder, fields = top.at(*filter(None, path.split("."))), bearing.split()
            for key, value in holder.items() if type(holder.value) is dict else ():
                if (
                    isinstance(key, str)
                    and key not in (*fields, *others.split())
                    and (meant := nearest(key, fields, _NEAR))
                ):
                    yield Fault(
                        value.path,
                        f"is not a field; did you mean {meant}?",
                        f"Write {meant}.",
                        None if holder[meant] else Mend("rename", meant, safe=False),
                        warning="has a field that is dropped or rejected",
                    )
