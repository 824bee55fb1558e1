"""Custom resources that no row describes."""

from collections.abc import Iterator
from dataclasses import replace

from podfit.model.doubts import other_values, unread_input
from podfit.model.location import dotted
from podfit.model.meta import Meta
from podfit.model.objects import UnknownResource
from podfit.model.workloads import Workload
from podfit.readers.fields import Field
from podfit.readers.workloads.assembled import AssembledOrigin
from podfit.readers.workloads.controllers import as_count, read_owners
from podfit.readers.workloads.pods import read_pod

_SCHEDULING_FIELDS = ("nodeSelector", "affinity", "nodeAffinity", "tolerations", "topologySpreadConstraints")
_MOST_TEMPLATES = 100


def read_unlisted(meta: Meta, root: Field) -> Iterator[object]:
    """Each whole pod template as a workload whose errors are warnings. Other scheduling fields are only listed."""
    yield UnknownResource(meta)
    if read_owners(root):
        return
    found = list(_pod_specs((root, root["spec"])))
    whole = [chain for chain in found if _has_image(chain[-1])][:_MOST_TEMPLATES]
    for chain in whole:
        yield _workload(meta, chain, f"{meta.name}:{dotted(chain[-1].path[1:])}" if whole[1:] else meta.name)
    if len(found) > len(whole):
        reason = f"{meta} has scheduling fields, but podfit does not know its kind; describe it under `kinds:`"
        yield unread_input(meta.ref.origin.file, reason, ref=meta.name_ref)


def _pod_specs(chain: tuple[Field, ...]) -> Iterator[tuple[Field, ...]]:
    """The mappings that have containers or scheduling fields, each at the end of the chain that leads to it."""
    field = chain[-1]
    members = list(field) if type(field.value) is list else []
    if type(field.value) is dict:
        if _has_image(field):
            yield chain
            return
        if any(field.value.get(name) and type(field.value[name]) in (dict, list) for name in _SCHEDULING_FIELDS):
            yield chain
        members = [value for key, value in field.items() if key not in _SCHEDULING_FIELDS]
    for member in members:
        if type(member.value) in (dict, list):
            yield from _pod_specs((*chain, member))


def _has_image(spec: Field) -> bool:
    containers = spec.value.get("containers")
    return type(containers) is list and any(type(item) is dict and "image" in item for item in containers)


def _workload(meta: Meta, chain: tuple[Field, ...], name: str) -> Workload:
    doubt = f"podfit does not know what the controller of a {meta.kind} adds to its pods. Describe it under `kinds:`."
    spec = chain[-1]
    is_in_template = spec.path[-1] == "spec" and len(chain) > 2
    metadata = chain[-2]["metadata"] if is_in_template else Field(None, *spec.ref)
    beside = chain[-3] if is_in_template else spec
    replicas = beside["replicas"] if type(beside.value) is dict else Field(None, *spec.ref)
    origin = AssembledOrigin(spec.ref, {("spec",): spec.ref, ("metadata",): metadata.ref})
    pod = read_pod(Field({"metadata": metadata.value, "spec": spec.value}, origin), {}, [])
    return Workload(
        replace(meta, id=meta.id._replace(name=name), unit=meta.unit._replace(doubt=other_values(doubt))),
        pod,
        replicas=as_count(replicas),
        replicas_ref=replicas.ref if replicas else meta.name_ref,
        runs_as="" if replicas else "Job",
        custom_resource=meta.id,
    )
