"""Reads the admission policies that change a pod's security context."""

from podfit.model.meta import Meta
from podfit.model.objects import SecurityMutator
from podfit.readers.fields import Field


def read_mutator(meta: Meta, root: Field) -> SecurityMutator | None:
    spec = root["spec"]
    # Kyverno's older kinds mix rules that change objects with rules that only check them.
    changes = [rule["mutate"] for rule in spec["rules"]] if spec["rules"] else [spec]
    return SecurityMutator(meta) if any("securityContext" in str(change.value) for change in changes) else None
