"""Label keys that Kubernetes and the platforms give a meaning."""

HOSTNAME = "kubernetes.io/hostname"
OS = "kubernetes.io/os"
ARCH = "kubernetes.io/arch"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"

NODE_NAME = "(node name)"
"""Stands for `metadata.name`, so that one matcher serves `nodeName` and `matchFields`. No label can be spelt so."""

BETA_KEYS = {
    "beta.kubernetes.io/os": OS,
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/instance-type": INSTANCE_TYPE,
    "failure-domain.beta.kubernetes.io/zone": ZONE,
    "failure-domain.beta.kubernetes.io/region": REGION,
}

CSI_ZONE_KEYS = ("topology.ebs.csi.aws.com/zone", "topology.gke.io/zone", "topology.disk.csi.azure.com/zone")
"""Each cloud's disk driver repeats the node's zone under a key of its own."""

SPOT, ON_DEMAND, RESERVED = "spot", "on-demand", "reserved"
KARPENTER_CAPACITY_TYPE = "karpenter.sh/capacity-type"

SPOT_VALUES = {
    KARPENTER_CAPACITY_TYPE: ("spot",),
    "eks.amazonaws.com/capacityType": ("SPOT",),
    "cloud.google.com/gke-spot": ("true",),
    "cloud.google.com/gke-preemptible": ("true",),
    "cloud.google.com/gke-provisioning": ("spot", "preemptible"),
    "kubernetes.azure.com/scalesetpriority": ("spot",),
    "kubernetes.azure.com/priority": ("spot",),
    "node-role.kubernetes.io/spot-worker": ("true",),
    "machine.openshift.io/interruptible-instance": ("",),
    "node-lifecycle": ("spot",),
}
"""Each capacity-type key, with the values that mean spot."""

ONLY_VALUES = {
    OS: ("linux", "windows", "darwin", "freebsd"),
    ARCH: ("amd64", "arm64", "arm", "386", "ppc64", "ppc64le", "s390x", "riscv64", "loong64", "mips64le"),
    KARPENTER_CAPACITY_TYPE: (ON_DEMAND, SPOT, RESERVED),
    "eks.amazonaws.com/capacityType": ("ON_DEMAND", "SPOT", "CAPACITY_BLOCK"),
    "eks.amazonaws.com/compute-type": ("auto", "ec2", "fargate", "hybrid"),
    "cloud.google.com/gke-spot": ("true", "false"),
    "cloud.google.com/gke-preemptible": ("true", "false"),
    "kubernetes.azure.com/mode": ("system", "user"),
    "kubernetes.azure.com/priority": ("regular", "spot"),
    "kubernetes.azure.com/scalesetpriority": ("regular", "spot"),
}
"""Labels that the kubelet or a cloud sets itself, with every value that a node which no file describes can have."""

POOL_NAME_KEYS = (
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
    "alpha.eksctl.io/nodegroup-name",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "cloud.google.com/compute-class",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "kops.k8s.io/instancegroup",
    "worker.gardener.cloud/pool",
)
"""Keys whose value is the name of the node's pool."""

_PLATFORM_DOMAINS = (
    "kubernetes.io",
    "k8s.io",
    "karpenter.sh",
    "k8s.aws",
    "amazonaws.com",
    "eksctl.io",
    "cloud.google.com",
    "gke.io",
    "azure.com",
    "openshift.io",
    "nvidia.com",
)
_USERS_DOMAINS = ("node-role.kubernetes.io", "node-restriction.kubernetes.io")
_STANDARD_NODE_KEYS = (INSTANCE_TYPE, "node.kubernetes.io/windows-build")


def is_custom(key: str) -> bool:
    """Whether a team chose the key, not Kubernetes or a platform."""
    domain, slash, _ = key.partition("/")
    if not slash:
        return key not in (NODE_NAME, *POOL_NAME_KEYS, *SPOT_VALUES)
    if domain.endswith(_USERS_DOMAINS) or (domain == "node.kubernetes.io" and key not in _STANDARD_NODE_KEYS):
        return True
    return not any(domain == known or domain.endswith(f".{known}") for known in _PLATFORM_DOMAINS)


def is_generic(key: str) -> bool:
    """OS, architecture, zone, region and capacity type: selecting on these does not pin a workload."""
    return BETA_KEYS.get(key, key) in (OS, ARCH, ZONE, REGION) or key in SPOT_VALUES
