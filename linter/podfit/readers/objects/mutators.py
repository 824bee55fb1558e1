"""Reads the admission policies that change a pod's security context or its resources."""

import re

from podfit.model.meta import Meta
from podfit.model.objects import ResourceMutator, SecurityMutator
from podfit.readers.fields import Field

_SETS_RESOURCES = re.compile(r"LimitRange|\b(?:requests|limits)\b")


def read_mutator(meta: Meta, root: Field) -> list[object]:
    spec = root["spec"]
    # Kyverno's older kinds mix rules that change objects with rules that only check them.
    changes = [rule[key] for rule in spec["rules"] for key in ("mutate", "generate")] if spec["rules"] else [spec]
    text = str([change.value for change in changes])
    found = {SecurityMutator: "securityContext" in text, ResourceMutator: _SETS_RESOURCES.search(text)}
    return [kind(meta) for kind, applies in found.items() if applies]
