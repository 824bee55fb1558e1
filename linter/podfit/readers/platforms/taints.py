"""Every spelling of a taint, and the taints that do not last."""

from collections.abc import Mapping
from dataclasses import dataclass

from podfit.model.labels.taints import EFFECTS, NO_EXECUTE, NO_SCHEDULE, PREFER_NO_SCHEDULE, Taint
from podfit.model.location import Ref
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import Field, scalar

Effects = Mapping[str, str]

KUBERNETES_EFFECTS = {effect: effect for effect in EFFECTS}
API_EFFECTS = {"NO_SCHEDULE": NO_SCHEDULE, "PREFER_NO_SCHEDULE": PREFER_NO_SCHEDULE, "NO_EXECUTE": NO_EXECUTE}
"""The EKS and GKE APIs, and so Terraform, Crossplane, ACK and Config Connector."""
KEBAB_EFFECTS = {"no-schedule": NO_SCHEDULE, "prefer-no-schedule": PREFER_NO_SCHEDULE, "no-execute": NO_EXECUTE}

_ANY_SPELLING = KUBERNETES_EFFECTS | API_EFFECTS | KEBAB_EFFECTS


@dataclass(frozen=True)
class BadEffect(Unknown):
    """An effect that its API does not take. What was meant is unknown."""

    expected: tuple[str, ...] = EFFECTS


def read_taints(stated: Field, effects: Effects = _ANY_SPELLING) -> tuple[Taint, ...]:
    """A list of `{key, value, effect}` or of `key=value:Effect`, or a mapping of key to `value:Effect`.

    A mapping whose values are `{key, value, effect}` counts as their list. `effects` is how that form spells them.
    """
    if type(stated.value) is not dict:
        return tuple(read_taint(item, effects) for item in stated if item)
    return tuple(
        read_taint(item, effects) if type(item.value) is dict else _from_entry(key, item)
        for key, item in stated.items()
        if item
    )


def read_taint(item: Field, effects: Effects = _ANY_SPELLING) -> Taint:
    if isinstance(item.value, str | Unknown):
        return parse_taint(item.value, item.ref)
    purpose = item["purpose"].text()
    key, value, effect = item["key"].text(), scalar(item["value"]), _effect(item["effect"].text(), effects)
    return Taint(key, value, effect, item.ref, purpose=purpose if isinstance(purpose, str) else "")


def parse_taint(text: Text, ref: Ref) -> Taint:
    """`key=value:Effect`, `key=:Effect` or `key:Effect`."""
    pair, colon, effect = str(text).strip().rpartition(":")
    if isinstance(text, Unknown) and effect not in EFFECTS:
        return Taint(text, text, text, ref)
    key, _, value = (pair if colon else effect).partition("=")
    return Taint(_part(key, text), _part(value, text), _effect(effect if colon else ""), ref)


def parse_taint_list(stated: Field) -> tuple[Taint, ...]:
    """The comma-separated form that the kubelet's flag takes."""
    text = stated.text()
    parts = [text] if isinstance(text, Unknown) else filter(None, text.split(","))
    return tuple(parse_taint(part, stated.ref) for part in parts)


def _from_entry(key: Text, item: Field) -> Taint:
    text = item.text()
    value, _, effect = str(text).rpartition(":")
    if isinstance(text, Unknown) and effect not in EFFECTS:
        return Taint(key, text, text, item.ref)
    return Taint(key, _part(value, text), _effect(effect), item.ref)


def _part(part: str, whole: Text) -> Text:
    """Of a text with a variable in it, a part made of label characters alone is still known."""
    plain = all(character.isalnum() or character in "-_./" for character in part) and "__" not in part
    return part if plain or isinstance(whole, str) else Unknown(part)


def _effect(text: Text, effects: Effects = KUBERNETES_EFFECTS) -> Text:
    return text if isinstance(text, Unknown) else effects.get(text) or BadEffect(text, tuple(effects)[:3])
