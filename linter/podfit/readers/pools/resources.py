"""What the cloud operators' resources share. Crossplane nests their settings and names them by annotation."""

from podfit.model.verdict import Text
from podfit.readers.fields import Field, first
from podfit.sources.documents import Document


def settings_of(document: Document) -> Field:
    spec = Field.of(document)["spec"]
    wanted, initial = spec["forProvider"], spec["initProvider"]
    if type(wanted.value) is dict and type(initial.value) is dict:
        return Field(initial.value | wanted.value, *wanted.ref)
    return wanted or spec


def cloud_name(document: Document, stated: Field) -> Text:
    """`stated` is where the format lets a name differ from the object's own."""
    metadata = Field.of(document)["metadata"]
    return first(stated, metadata.at("annotations", "crossplane.io/external-name"), metadata["name"]).text()
