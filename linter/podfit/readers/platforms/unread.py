"""A field that podfit does not read may change a pool's nodes, so it makes some facts about them unknown.

Each format lists the fields that it reads or knows to be harmless. Any other is judged by the words in its name.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from podfit.model.pools import Fact, Unread
from podfit.model.reporting.wording import one_edit_apart
from podfit.readers.fields import Field

KnownFields = Mapping[str, "Fact | KnownFields"]
"""For each field, the facts that it makes unknown, or else the known fields inside it."""

HARMLESS = Fact(0)
_ANY_FEATURE = Fact.PLATFORM_LABELS | Fact.STORAGE | Fact.GPUS | Fact.PODS
"""What a new switch can do. It does not give a node the team's own labels, or more CPU than its type has."""
_WORDS = {
    Fact.LABELS: "label",
    Fact.TAINTS: "taint",
    Fact.SIZE: "autoscaling scaling replica count capacity",
    Fact.MACHINE_TYPE: "instance machine sku vm",
    Fact.CAPACITY_TYPE: "spot preemptible market",
    Fact.ZONES: "zone subnet location",
    Fact.OS: "os windows platform",
    Fact.STORAGE: "disk ssd nvme storage volume",
    Fact.GPUS: "gpu accelerator nvidia",
    Fact.PODS: "pod",
    Fact.LABELS | Fact.TAINTS | _ANY_FEATURE: "kubelet bootstrap userdata script",
}
_ADDS_LABELS = re.compile(
    r"placement_?policy|policy_name|proximity|host_?group|reservation_?group|ultra_?ssd|tpu_topology|custom_ca_trust"
    r"|workloadRuntime|minCpuPlatform|hostMaintenance|^gpu_?driver$|gpuProfile|secondary_?boot|encryptionAtHost",
    re.IGNORECASE,
)
"""AKS and GKE label, or may label, the nodes of a pool that uses one of these features."""
_FACTS_OF_WORD = {word: facts for facts, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"[Uu]ser_?[Dd]ata|[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+")


@dataclass(frozen=True)
class Misspelt(Unread):
    meant: str = ""


def known_fields(names: str = "", /, **others: "Fact | KnownFields") -> KnownFields:
    """`names`, parted by spaces, are read or harmless, with all that is inside them."""
    return {
        **{name: Fact.PLATFORM_LABELS if _ADDS_LABELS.search(name) else HARMLESS for name in names.split()},
        **others,
    }


def unread_fields(stated: Field, known: KnownFields) -> tuple[Unread, ...]:
    """`stated` is a mapping, or a list of them. A field that is empty, zero or false counts as not set."""
    return tuple(_unread(stated, known))


def _unread(stated: Field, known: KnownFields) -> Iterator[Unread]:
    for mapping in stated if type(stated.value) is list else (stated,):
        for name, field in mapping.items() if type(mapping.value) is dict else ():
            if not isinstance(name, str) or not field.value:
                continue
            entry = known[name] if name in known else _judged_by_name(name)
            if not isinstance(entry, Fact):
                yield from _unread(field, entry)
            elif entry:
                meant = None if name in known else next((each for each in known if _is_slip(name, each)), None)
                yield Misspelt(name, entry, field.ref, meant) if meant else Unread(name, entry, field.ref)


def _is_slip(name: str, known: str) -> bool:
    return len(known) > 4 and one_edit_apart(name, known)


def _judged_by_name(name: str) -> Fact:
    facts = HARMLESS
    for word in (word.lower().replace("_", "") for word in _WORD.findall(name)):
        facts |= _FACTS_OF_WORD.get(word) or _FACTS_OF_WORD.get(word.removesuffix("s"), HARMLESS)
    return facts | Fact.PLATFORM_LABELS if facts else _ANY_FEATURE
