"""Pods that meet the restricted Pod Security Standard but for a change or two, under each level and version."""

from tests.conformance.cases import Case
from tests.conformance.generators.build import container, given, manifest, node, steps, workload
from tests.conformance.manifests import template_of

LABEL = "pod-security.kubernetes.io/enforce"
VERSIONS = ["latest", "v1.7", "v1.18", "v1.21", "v1.22", "v1.24", "v1.26", "v1.28", "v1.30", "v1.31", "v1.33", "v1.40"]
WORKLOADS = 12
SYSCTLS = [
    *("kernel.shm_rmid_forced", "net.core.somaxconn", "net.ipv4.ip_local_reserved_ports"),
    *("net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_rmem", "net.ipv4.tcp_notsent_lowat"),
]
VOLUMES = [
    *({"hostPath": {"path": "/var/log"}}, {"nfs": {"server": "files", "path": "/"}}),
    *({"emptyDir": {}}, {"configMap": {"name": "settings"}}, {}),
]
# Changes to either security context. None takes the field out.
SHARED = [
    *({"runAsNonRoot": value} for value in (None, False, True)),
    *({"runAsUser": value} for value in (0, 1000)),
    *({"seccompProfile": value} for value in (None, {"type": "Unconfined"}, {"type": "RuntimeDefault"})),
    *({"appArmorProfile": {"type": value}} for value in ("Unconfined", "RuntimeDefault")),
    *({"seLinuxOptions": {"type": value}} for value in ("spc_t", "container_t", "container_engine_t")),
    *({"seLinuxOptions": {name: "s0"}} for name in ("user", "role", "level")),
]
CONTAINER = [
    *({"allowPrivilegeEscalation": value} for value in (None, True)),
    *({"privileged": value, "allowPrivilegeEscalation": value} for value in (True, False)),
    *({"capabilities": value} for value in (None, {"drop": ["all"]}, {"drop": ["NET_RAW"]})),
    *({"capabilities": {"drop": ["ALL"], "add": [name]}} for name in ("NET_BIND_SERVICE", "CHOWN", "NET_ADMIN")),
]
ANNOTATIONS = [
    *({"container.apparmor.security.beta.kubernetes.io/app": value} for value in ("unconfined", "runtime/default")),
    {"seccomp.security.alpha.kubernetes.io/pod": "unconfined"},
]


def pod_security(dice):
    level = dice.choice(["baseline", "baseline", "restricted", "restricted", "restricted", "privileged"])
    labels = given(**{LABEL: level, f"{LABEL}-version": dice.maybe(0.6, *VERSIONS)})
    if dice.chance(0.05):
        labels = {"pod-security.kubernetes.io/warn": level}
    apps = [_workload(dice, f"app-{number}", 9000 + number) for number in range(WORKLOADS)]
    return Case([manifest("v1", "Namespace", dice.namespace, labels=labels), node(0), *apps], steps("probe"))


def _workload(dice, name, port):
    pod = {"containers": [_container("app")], **given(initContainers=dice.maybe(0.3, [_container("init")]))}
    pod["securityContext"] = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    annotations = None
    if dice.chance(0.06):
        pod = {"os": {"name": "windows"}, "containers": [container()]}
        pod["securityContext"] = given(runAsNonRoot=dice.maybe(0.7, True))
    elif dice.chance(0.08):
        annotations = dice.choice(ANNOTATIONS)
        del pod["securityContext"]["seccompProfile"]  # the annotation must not contradict it
    else:
        for _ in range(dice.choice([1, 1, 2])):
            _change(dice, pod, port)
        if dice.chance(0.1) and not any(pod.get(name) for name in ("hostNetwork", "hostPID", "hostIPC")):
            pod["hostUsers"] = False
            pod["containers"][0]["securityContext"] |= given(procMount=dice.maybe(0.5, "Unmasked"))
    item = workload("StatefulSet", name, dice.namespace, pod, 1)
    template_of(item)["metadata"] |= given(annotations=annotations)
    return item


def _container(name):
    return container(name, securityContext={"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}})


def _change(dice, pod, port):
    part = dice.choice([*pod["containers"], *pod.get("initContainers", [])])
    handler = {dice.choice(["httpGet", "tcpSocket"]): given(port=80, host=dice.maybe(0.7, "10.0.0.1"))}
    sysctls = {"sysctls": [{"name": dice.choice(SYSCTLS), "value": "1"}]}
    changes = [
        *[(pod["securityContext"], dice.choice(SHARED))] * 3,
        *[(part["securityContext"], dice.choice(SHARED))] * 3,
        *[(part["securityContext"], dice.choice(CONTAINER))] * 4,
        *[(pod, {"volumes": [{"name": "data", **dice.choice(VOLUMES)}]})] * 2,
        (pod, {dice.choice(["hostNetwork", "hostPID", "hostIPC"]): dice.chance(0.8)}),
        (part, {"ports": [{"containerPort": port, "hostPort": dice.choice([0, port])}]}),
        (pod["containers"][0], dice.choice([{"readinessProbe": handler}, {"lifecycle": {"preStop": handler}}])),
        *[(pod["securityContext"], sysctls)] * 2,
    ]
    target, fields = dice.choice(changes)
    for name, value in fields.items():
        target.pop(name, None)
        target |= given(**{name: value})
    # The API server rejects these pairs outright.
    if pod.get("hostNetwork") or pod.get("hostIPC"):
        pod["securityContext"].pop("sysctls", None)
    if part["securityContext"].get("privileged"):
        part["securityContext"].pop("allowPrivilegeEscalation", None)
