"""The kubelet settings that bear on allocatable."""

from dataclasses import dataclass

from podfit.readers.fields import Field

Amounts = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Kubelet:
    """What a definition states. Whatever it leaves out has the platform's default."""

    max_pods: int | None = None
    pods_known: bool = True
    """False if the pod limit is stated but does not resolve, or is set in something that podfit cannot read."""
    pods_per_core: int = 0
    kube_reserved: Amounts = ()
    system_reserved: Amounts = ()
    eviction_hard: tuple[tuple[str, str], ...] = ()
    """Signal and threshold, which is a quantity or a percentage."""


def read_kubelet(settings: Field, max_pods: Field | None = None) -> Kubelet:
    """A mapping spelt as a KubeletConfiguration. `max_pods` is for formats that keep that figure elsewhere."""
    pods = max_pods or settings["maxPods"]
    limit = pods.integer()
    eviction = settings["evictionHard"]
    if isinstance(eviction.value, str):
        thresholds = [(part.partition("<")[0].strip(), part.partition("<")[2]) for part in eviction.value.split(",")]
    else:
        thresholds = [(str(signal), str(item.value)) for signal, item in eviction.items()]
    return Kubelet(
        limit if limit and limit > 0 else None,
        not pods or limit is not None,
        max(settings["podsPerCore"].integer() or 0, 0),
        tuple(sorted(settings["kubeReserved"].resources().items())),
        tuple(sorted(settings["systemReserved"].resources().items())),
        tuple(sorted(thresholds)),
    )


def pod_limit(max_pods: Field) -> Kubelet:
    """For formats that set nothing else."""
    return read_kubelet(Field(None, max_pods.origin), max_pods)
