"""Finds where a pod template departs from the Pod Security Standards. A value that does not resolve passes."""

from collections.abc import Iterator
from dataclasses import replace

from podfit.model.pods import SecurityBreach
from podfit.readers.fields import Field

_BASELINE_CAPABILITIES = frozenset(
    (
        *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
        *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
    )
)
_RESTRICTED_VOLUMES = frozenset(
    (
        *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
        *("persistentVolumeClaim", "projected", "secret"),
    )
)
# Each allowed value, with the minor version that first allows it.
_SYSCTLS = {
    **dict.fromkeys(("kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies"), 0),
    **dict.fromkeys(("net.ipv4.ping_group_range", "net.ipv4.ip_unprivileged_port_start"), 0),
    "net.ipv4.ip_local_reserved_ports": 27,
    **dict.fromkeys(("net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_keepalive_intvl"), 29),
    **dict.fromkeys(("net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_fin_timeout"), 29),
    **dict.fromkeys(("net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"), 32),
    **dict.fromkeys(("net.ipv4.tcp_slow_start_after_idle", "net.ipv4.tcp_notsent_lowat"), 37),
}
_SELINUX_TYPES = {"container_t": 0, "container_init_t": 0, "container_kvm_t": 0, "container_engine_t": 31}
_HANDLERS = (
    ("livenessProbe",),
    ("readinessProbe",),
    ("startupProbe",),
    ("lifecycle", "postStart"),
    ("lifecycle", "preStop"),
)
_WINDOWS_EXEMPT_FROM, _USER_NAMESPACES_EXEMPT_FROM = 25, 35


def read_breaches(template: Field) -> Iterator[SecurityBreach]:
    spec = template["spec"]
    containers = [*spec["initContainers"], *spec["containers"]]
    # An exemption ends a check at the version that brought it.
    windows = _WINDOWS_EXEMPT_FROM if spec["os"]["name"].text("linux") != "linux" else None
    own_users = _USER_NAMESPACES_EXEMPT_FROM if spec["hostUsers"].boolean(True) is not True else None
    yield from _of_pod(spec)
    yield from _of_annotations(template["metadata"]["annotations"])
    yield from _of_context("the pod", spec["securityContext"], own_users)
    for container in containers:
        who = f"container {container['name'].text()}"
        yield from _of_context(who, container["securityContext"], own_users)
        yield from _of_container(who, container, windows, own_users)
        yield from _left_out(who, container, spec["securityContext"], windows, own_users)


def _of_pod(spec: Field) -> Iterator[SecurityBreach]:
    for name in ("hostNetwork", "hostPID", "hostIPC"):
        if spec[name].value is True:
            yield SecurityBreach("baseline", f"the pod sets {name}", spec[name].ref)
    for volume in spec["volumes"]:
        for source, field in volume.items():
            if field and isinstance(source, str) and source != "name" and source not in _RESTRICTED_VOLUMES:
                what = f"volume {volume['name'].text()} is of the type {source}"
                yield SecurityBreach("baseline" if source == "hostPath" else "restricted", what, field.ref)
    for sysctl in spec["securityContext"]["sysctls"]:
        if name := _text(sysctl["name"]):
            yield SecurityBreach("baseline", f"the pod sets the sysctl {name}", sysctl.ref, until=_SYSCTLS.get(name))


def _of_annotations(annotations: Field) -> Iterator[SecurityBreach]:
    for key, field in annotations.items():
        if _text(field) not in ("", "runtime/default") and not _text(field).startswith("localhost/"):
            if str(key).startswith("container.apparmor.security.beta.kubernetes.io/"):
                yield SecurityBreach("baseline", f"its AppArmor annotation is {field.value}", field.ref)
            elif "seccomp.security.alpha.kubernetes.io/" in str(key) and field.value != "docker/default":
                yield SecurityBreach("baseline", f"its seccomp annotation is {field.value}", field.ref, until=19)


def _of_context(who: str, context: Field, own_users: int | None) -> Iterator[SecurityBreach]:
    """The fields that both a pod and a container have."""
    if not context:
        return
    for profile, since in (("appArmorProfile", 0), ("seccompProfile", 19)):
        if (kind := context[profile]["type"]).value == "Unconfined":
            yield SecurityBreach("baseline", f"the {profile} of {who} is Unconfined", kind.ref, since)
    for name in ("type", "user", "role"):
        if value := _text(option := context["seLinuxOptions"][name]):
            until = _SELINUX_TYPES.get(value) if name == "type" else None
            yield SecurityBreach("baseline", f"{who} sets the SELinux {name} {value}", option.ref, until=until)
    if (host_process := context["windowsOptions"]["hostProcess"]).value is True:
        yield SecurityBreach("baseline", f"{who} sets hostProcess", host_process.ref)
    if (non_root := context["runAsNonRoot"]).value is False:
        yield SecurityBreach("restricted", f"{who} sets runAsNonRoot: false", non_root.ref, until=own_users)
    if (user := context["runAsUser"]).integer() == 0:
        yield SecurityBreach("restricted", f"{who} sets runAsUser: 0", user.ref, 23, own_users)


def _of_container(who: str, container: Field, windows: int | None, own_users: int | None) -> Iterator[SecurityBreach]:
    context = container["securityContext"]
    if context["privileged"].value is True:
        yield SecurityBreach("baseline", f"{who} is privileged", context["privileged"].ref)
    if (escalation := context["allowPrivilegeEscalation"]).value is True:
        yield SecurityBreach("restricted", f"{who} allows privilege escalation", escalation.ref, 8, windows)
    if (mount := context["procMount"]).value == "Unmasked":
        yield SecurityBreach("baseline", f"{who} unmasks /proc", mount.ref, until=own_users)
        if own_users:
            yield SecurityBreach("restricted", f"{who} unmasks /proc", mount.ref, own_users)
    for added in context["capabilities"]["add"]:
        if (name := _text(added)) and name != "NET_BIND_SERVICE":
            breach = SecurityBreach("baseline", f"{who} adds the capability {name}", added.ref)
            mild = replace(breach, level="restricted", since=22, until=windows)
            yield mild if name in _BASELINE_CAPABILITIES else breach
    for port in container["ports"]:
        if number := port["hostPort"].integer():
            yield SecurityBreach("baseline", f"{who} uses host port {number}", port["hostPort"].ref)
    for path in _HANDLERS:
        handler = container.at(*path)
        for host in (handler[action]["host"] for action in ("httpGet", "tcpSocket") if handler):
            if _text(host):
                yield SecurityBreach("baseline", f"the {path[-1]} of {who} names a host", host.ref, 34)


def _left_out(
    who: str, container: Field, pod_context: Field, windows: int | None, own_users: int | None
) -> Iterator[SecurityBreach]:
    context = container["securityContext"]
    at = context.ref if context else container["name"].ref
    dropped = context["capabilities"]["drop"].texts()
    for stated, setting, since, until in (
        (context["allowPrivilegeEscalation"], "allowPrivilegeEscalation: false", 8, windows),
        (any(name == "ALL" or not isinstance(name, str) for name in dropped), "capabilities.drop: [ALL]", 22, windows),
        (context["runAsNonRoot"] or pod_context["runAsNonRoot"], "runAsNonRoot: true", 0, own_users),
        (context["seccompProfile"] or pod_context["seccompProfile"], "a seccompProfile", 19, windows),
    ):
        if not stated:
            yield SecurityBreach("restricted", f"{who} lacks {setting}", at, since, until, omission=True)


def _text(field: Field) -> str:
    return field.value if isinstance(field.value, str) else ""
