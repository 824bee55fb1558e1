"""What an EC2 node's user data changes: labels, taints, the kubelet's settings, local disks and GPU sharing."""

import re
from base64 import b64decode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from podfit.model.labels.taints import Taint
from podfit.model.verdict import Unknown
from podfit.readers.fields import Field
from podfit.readers.platforms.group import Group, LabelEntries
from podfit.readers.platforms.kubelet import Kubelet, read_kubelet
from podfit.readers.platforms.taints import parse_taint_list, read_taints
from podfit.sources.placeholders import mark

_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_FLAG = re.compile(r"--(node-labels|register-with-taints)[= ]\\?[\"']?([^\s\"'\\]+)")
_POD_LIMIT = re.compile(r"(?<![\w-])(?:--max-pods[= ]|maxPods\"?: *)([0-9]{1,5})\b")
_SCRIPT = re.compile(r"--(?:node-labels|register-with-taints|max-pods)")
"""A shell assignment is also valid TOML."""
_MENTIONS_LABELS = re.compile(r"node-labels")
_MENTIONS_TAINTS = re.compile(r"register-with-taints|registerWithTaints|node-taints")
_MENTIONS_PODS = re.compile(r"max[-_]?pods", re.IGNORECASE)
_MENTIONS_LOCAL_DISKS = re.compile(
    r"localStorage|local[-_]disks|ephemeral-storage\W+(?:init|bind)|mdadm|(?:mount|ln|mv|fstab)\b.*/var/lib/kubelet",
    re.IGNORECASE,
)
"""nodeadm's setting, bootstrap.sh's flag, Bottlerocket's command, and scripts that do the same by hand."""
_MENTIONS_GPU_SHARING = re.compile(r"time-slicing|device-partitioning|device-sharing-strategy|nvidia-smi.* -?mig")


@dataclass(frozen=True)
class UserData:
    labels: LabelEntries = ()
    taints: tuple[Taint, ...] = ()
    kubelet: Kubelet = field(default_factory=Kubelet)
    local_disks: bool = False
    gpus_shared: bool = False

    def applied_to(self, group: Group) -> Group:
        """The group's own labels and kubelet settings win."""
        own, scripted = group.kubelet, self.kubelet
        kubelet = replace(
            own,
            max_pods=own.max_pods or scripted.max_pods,
            pods_known=bool(own.max_pods or scripted.max_pods) or (own.pods_known and scripted.pods_known),
            kube_reserved=own.kube_reserved or scripted.kube_reserved,
            system_reserved=own.system_reserved or scripted.system_reserved,
        )
        return replace(
            group,
            labels=(*self.labels, *group.labels),
            taints=group.taints + self.taints,
            kubelet=kubelet,
            local_disks=group.local_disks or self.local_disks,
            gpus_shared=group.gpus_shared or self.gpus_shared,
        )


def read_user_data(parts: Iterable[Field], *, managed: bool) -> UserData:
    """A managed group gets its taints from the EKS API, so a script that does not resolve is taken to add none."""
    whole = UserData()
    for part in filter(None, parts):
        if isinstance(part.value, str):
            data = (None if _SCRIPT.search(part.value) else _bottlerocket(part)) or _script(part)
        else:
            unknown = Field(part.value if part.unknown else Unknown(), *part.ref)
            data = UserData(tuple(unknown.items()), () if managed else read_taints(unknown), Kubelet(pods_known=False))
        kubelet = whole.kubelet if data.kubelet == Kubelet() else data.kubelet
        text = _COMMENT.sub("", part.value) if isinstance(part.value, str) else None
        whole = UserData(
            whole.labels + data.labels,
            whole.taints + data.taints,
            kubelet,
            whole.local_disks or text is None or bool(_MENTIONS_LOCAL_DISKS.search(text)),
            whole.gpus_shared or text is None or bool(_MENTIONS_GPU_SHARING.search(text)),
        )
    return whole


def as_written(stated: Field) -> Field:
    """A script in a manifest. A `${VARIABLE}` in it does not keep the rest from being read."""
    return Field(str(stated.text()), *stated.ref)


def decoded(stated: Field) -> Field:
    """A launch template's `user_data` is in base64."""
    if not isinstance(stated.value, str):
        return stated
    try:
        return Field(b64decode(stated.value).decode(), *stated.ref)
    except ValueError:
        return Field(Unknown("user_data"), *stated.ref)


def _script(part: Field) -> UserData:
    text = _COMMENT.sub("", part.value)
    unknown = Field(Unknown("its user data"), *part.ref)
    flags = _FLAG.findall(text)
    label_flags = [value for name, value in flags if name == "node-labels"]
    taint_flags = [value for name, value in flags if name != "node-labels"]
    pairs = (pair.partition("=") for value in label_flags for pair in value.split(",") if pair)
    labels = tuple((mark(key), Field(mark(value), *part.ref)) for key, _, value in pairs)
    taints = tuple(taint for value in taint_flags for taint in parse_taint_list(Field(mark(value), *part.ref)))
    if len(_MENTIONS_LABELS.findall(text)) > len(label_flags) or any(
        "$(" in each or "`" in each for each in label_flags
    ):
        labels += tuple(unknown.items())
    if len(_MENTIONS_TAINTS.findall(text)) > len(taint_flags):
        taints += read_taints(unknown)
    limits = set(_POD_LIMIT.findall(text))
    if len(limits) == 1:
        return UserData(labels, taints, Kubelet(int(limits.pop()) or None))
    return UserData(labels, taints, Kubelet(pods_known=not _MENTIONS_PODS.search(text)))


def _bottlerocket(part: Field) -> UserData | None:
    """The module puts its extra arguments straight after its own `[settings.kubernetes]` table."""
    import tomllib

    for text in (f"[settings.kubernetes]\n{part.value}", part.value):
        with suppress(tomllib.TOMLDecodeError, RecursionError, ValueError):
            return read_bottlerocket(Field(tomllib.loads(text), *part.ref)["settings"])
    return None


def read_bottlerocket(settings: Field) -> UserData:
    stated = settings["kubernetes"]
    taints = (
        replace(taint, ref=effects.ref)
        for key, effects in stated["node-taints"].items()
        for item in (effects if type(effects.value) is list else (effects,))
        for taint in read_taints(Field({key: item.value}, *effects.ref))
    )
    names = {"kubeReserved": "kube-reserved", "systemReserved": "system-reserved", "maxPods": "max-pods"}
    text = str(settings.value)
    return UserData(
        tuple(stated["node-labels"].items()),
        tuple(taints),
        read_kubelet(Field({key: stated[name].value for key, name in names.items()}, *stated.ref)),
        bool(_MENTIONS_LOCAL_DISKS.search(text)),
        bool(_MENTIONS_GPU_SHARING.search(text)),
    )
