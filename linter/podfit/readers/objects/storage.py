"""Reads claims, volumes and storage classes."""

from podfit.model.labels.keys import BETA_KEYS, REGION, ZONE
from podfit.model.labels.selectors import Requirement, Term
from podfit.model.meta import Meta
from podfit.model.objects import StorageClass, Volume, VolumeClaim
from podfit.readers.fields import Field
from podfit.readers.selectors import read_selector, read_terms

# The older spellings, which Kubernetes still honours.
_UNATTACHED = ("nfs", "local", "hostPath", "cephfs")
_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"
_DEFAULT_ANNOTATIONS = (StorageClass.DEFAULT_ANNOTATION, "storageclass.beta.kubernetes.io/is-default-class")


def read_claim(meta: Meta, spec: Field) -> VolumeClaim:
    storage_class = spec["storageClassName"]
    return VolumeClaim(
        meta,
        meta.annotations.get(_CLASS_ANNOTATION, storage_class.text() if storage_class else None),
        spec["volumeName"].text(),
        spec["accessModes"].strings(),
        spec["resources"]["requests"]["storage"].quantity(),
        spec["volumeMode"].text("Filesystem"),
        read_selector(spec["selector"]),
    )


def read_volume(meta: Meta, root: Field) -> Volume:
    spec = root["spec"]
    claim = spec["claimRef"]
    return Volume(
        meta,
        read_terms(spec["nodeAffinity"]["required"]) or _zone_labels(root["metadata"]["labels"]),
        (str(claim["namespace"].text()), str(claim["name"].text())) if claim else None,
        meta.annotations.get(_CLASS_ANNOTATION, spec["storageClassName"].text()),
        spec["accessModes"].strings(),
        spec["capacity"]["storage"].quantity(),
        spec["volumeMode"].text("Filesystem"),
        str(spec["csi"]["driver"].text()) or next((key for key in _UNATTACHED if spec[key]), ""),
    )


def _zone_labels(labels: Field) -> tuple[Term, ...] | None:
    """The older way to place a volume. A node with no such label at all passes."""
    stated = tuple(
        Requirement(BETA_KEYS.get(str(key), key), "In", tuple(value.value.split("__")), value.ref, inline=True)
        for key, value in labels.items()
        if BETA_KEYS.get(str(key), key) in (ZONE, REGION) and isinstance(value.value, str)
    )
    unlabelled = tuple(Requirement(key, "DoesNotExist", ref=labels.ref) for key in (ZONE, REGION))
    return (Term(stated, labels.ref), Term(unlabelled, labels.ref)) if stated else None


def read_storage_class(meta: Meta, root: Field) -> StorageClass:
    terms = tuple(
        Term(
            tuple(
                Requirement(item["key"].text(), "In", item["values"].texts(), item.ref)
                for item in term["matchLabelExpressions"]
            ),
            term.ref,
        )
        for term in root["allowedTopologies"]
    )
    return StorageClass(
        meta,
        root["provisioner"].text(),
        binds_immediately=root["volumeBindingMode"].text() in ("", "Immediate"),
        topologies=terms or None,
        is_default=any(meta.annotations.get(key) == "true" for key in _DEFAULT_ANNOTATIONS),
        parameters=tuple((str(key), str(value.text())) for key, value in root["parameters"].items()),
    )
