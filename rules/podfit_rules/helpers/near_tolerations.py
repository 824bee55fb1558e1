"""The toleration that was probably meant for a taint."""

import json
import re
from dataclasses import dataclass

from podfit.api import NOWHERE, Edit, Fix, Pod, Taint, Toleration, is_slip, listed, nearest

_PLAIN_WORD = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w./-]*")


@dataclass(frozen=True)
class NearMiss:
    toleration: Toleration
    field: str
    """`key`, `value` or `effect`: the one that is off."""
    written: str
    meant: str

    @property
    def edit(self) -> Edit:
        return Edit("set", self.toleration.ref.child(self.field), self.meant)

    @property
    def is_slip(self) -> bool:
        return self.field != "effect" and is_slip(self.written, self.meant)

    def __str__(self) -> str:
        written = f"the {self.field} {self.written}" if self.written else f"no {self.field}"
        return f"its toleration {self.toleration} has {written}, where the taint has {self.meant or 'none'}"


def near_miss(pod: Pod, taint: Taint) -> NearMiss | None:
    """A toleration of the pod's own that would tolerate the taint but for one field."""
    found = []
    for toleration in pod.tolerations:
        pairs = {
            "key": (toleration.key, taint.key),
            "value": (toleration.value, taint.value),
            "effect": (toleration.effect, taint.effect),
        }
        free = {"key": not toleration.key, "value": toleration.operator == "Exists", "effect": not toleration.effect}
        off = [field for field, (ours, theirs) in pairs.items() if ours != theirs and not free[field]]
        if toleration.ref is not NOWHERE and len(off) == 1:
            written, meant = map(str, pairs[off[0]])
            if off != ["key"] or nearest(written, [meant], 0.8):
                found.append(NearMiss(toleration, off[0], written, meant))
    return max(found, key=lambda miss: miss.is_slip, default=None)


def fix_for(pod: Pod, taints: list[Taint], miss: NearMiss | None) -> Fix:
    """Only a slip is mended in place: any other toleration may be there for another taint."""
    if miss and miss.is_slip and len(taints) == 1:
        return Fix(f"change the toleration's {miss.field} to {miss.meant}", (miss.edit,), safe=True)
    edits = tuple(Edit("append", pod.ref.child("tolerations"), toleration_for(taint)) for taint in taints)
    return Fix(f"tolerate {listed(taints)}", edits)


def toleration_for(taint: Taint) -> dict[str, str]:
    match = {"operator": "Equal", "value": str(taint.value)} if taint.value else {"operator": "Exists"}
    return {"key": str(taint.key), **match, "effect": str(taint.effect)}


def as_yaml(taints: list[Taint]) -> str:
    """The tolerations to paste into a pod's spec."""
    lines = ["tolerations:"]
    for taint in taints:
        for index, (name, text) in enumerate(toleration_for(taint).items()):
            plain = name != "value" and _PLAIN_WORD.fullmatch(text)
            lines.append(f"  {'  ' if index else '- '}{name}: {text if plain else json.dumps(text)}")
    return "\n".join(lines)
