"""What a node registers with: kubeadm's `nodeRegistration`, and the kubelet's flags."""

from typing import NamedTuple

from podfit.model.labels.taints import Taint
from podfit.model.location import Ref
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNRESOLVED, Field, scalar
from podfit.readers.platforms.group import LabelEntries, parse_pairs
from podfit.readers.platforms.kubelet import Kubelet, read_kubelet
from podfit.readers.platforms.taints import KUBERNETES_EFFECTS, parse_taint, parse_taint_list, read_taints
from podfit.sources.yaml.composer import ParseError, compose


class Registration(NamedTuple):
    labels: LabelEntries = ()
    taints: tuple[Taint, ...] = ()
    kubelet: Kubelet = Kubelet()
    default_taints: bool | None = True
    """Whether kubeadm is left to taint a control plane."""

    @property
    def keys(self) -> set[object]:
        return {key for key, _ in self.labels}


def unseen_registration(ref: Ref) -> Registration:
    """For a node whose bootstrap configuration is in no file."""
    return Registration(((Unknown(), UNRESOLVED),), (parse_taint(Unknown(), ref),), Kubelet(pods_known=False), None)


def read_registration(registration: Field) -> Registration:
    taints = registration["taints"]
    flags = read_flags(registration["kubeletExtraArgs"])
    return flags._replace(
        taints=read_taints(taints, KUBERNETES_EFFECTS) + flags.taints,
        default_taints=None if taints.unknown else not taints,
    )


def read_flags(arguments: Field) -> Registration:
    """A mapping of flag to value, or a list of `{name, value}`."""
    if type(arguments.value) is list:
        flags = {item["name"].text(): item["value"] for item in arguments}
    else:
        flags = dict(arguments.items())
    if any(isinstance(name, Unknown) for name in flags):
        return unseen_registration(arguments.ref)
    absent = Field(None, *arguments.ref)
    pods = str(scalar(flags.get("max-pods", absent)))
    settings = {
        "maxPods": int(pods) if pods.isascii() and pods.isdigit() and len(pods) < 10 else pods or None,
        "evictionHard": flags.get("eviction-hard", absent).value,
        "kubeReserved": {key: item.value for key, item in parse_pairs(flags.get("kube-reserved", absent))},
        "systemReserved": {key: item.value for key, item in parse_pairs(flags.get("system-reserved", absent))},
    }
    return Registration(
        parse_pairs(flags.get("node-labels", absent)),
        parse_taint_list(flags.get("register-with-taints", absent)),
        read_kubelet(Field(settings, *arguments.ref)),
    )


def embedded(patch: Field) -> Field:
    """The YAML inside a string. Everything in it is located at the string."""
    if patch.value is None or isinstance(patch.value, dict):
        return patch
    try:
        return Field(compose(str(patch.value)), *patch.ref)
    except ParseError:
        return Field(Unknown(), *patch.ref)
