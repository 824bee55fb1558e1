"""Reads a pod template."""

from collections.abc import Iterable, Iterator
from typing import Literal

from podfit.model.labels.keys import NODE_NAME
from podfit.model.labels.selectors import Labels, Preference, Requirement
from podfit.model.pods import Claim, Container, Gap, HostPort, Pod, PodTerm, Spread
from podfit.readers.fields import Field
from podfit.readers.selectors import read_inline, read_selector, read_term, read_terms, read_tolerations
from podfit.readers.workloads.security import read_breaches
from podfit.sources.limits import MAX_CONSTRAINTS

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def read_pod(template: Field, added_labels: Labels, gaps: list[Gap]) -> Pod:
    """`added_labels` are those that its controller adds, and `gaps` what is already known to be unknown."""
    spec, metadata = template["spec"], template["metadata"]
    if spec and not isinstance(spec.value, dict):
        gaps.append(Gap("placement", "its pod template does not resolve", spec.ref))
        return Pod(spec.ref, labels={**metadata["labels"].labels(), **added_labels}, gaps=tuple(gaps))
    stated = spec.value or {}
    containers = [(item, _init_role(item)) for item in spec["initContainers"]] if "initContainers" in stated else []
    containers += [(item, "main") for item in spec["containers"]]
    host_network = stated.get("hostNetwork") is True
    affinity, node_name, resources = spec["affinity"], spec["nodeName"], spec["resources"]
    account = spec["serviceAccountName"] or spec["serviceAccount"]
    apart = [each["podAffinityTerm"] for each in affinity["podAntiAffinity"][_PREFERRED]] if affinity else ()
    gaps += _gaps(spec)
    pod = Pod(
        spec.ref,
        labels={**metadata["labels"].labels(), **added_labels},
        annotations=metadata["annotations"].labels(),
        node_name=Requirement(NODE_NAME, "In", (node_name.text(),), node_name.ref, True) if node_name.value else None,
        node_selector=read_inline(spec["nodeSelector"]),
        node_affinity=read_terms(affinity["nodeAffinity"][_REQUIRED]) if affinity else None,
        preferences=tuple(_preferences(affinity["nodeAffinity"][_PREFERRED])) if affinity else (),
        tolerations=read_tolerations(spec["tolerations"]),
        containers=tuple(_container(item, role, gaps) for item, role in containers),
        pod_requests=_amounts(resources["requests"], gaps)[0] if resources else {},
        pod_limits=_amounts(resources["limits"], gaps)[0] if resources else {},
        overhead=spec["overhead"].resources(),
        host_ports=tuple(
            port for item, role in containers if role != "init" for port in _host_ports(item, host_network, gaps)
        ),
        host_network=host_network,
        affinity=tuple(_pod_terms(affinity["podAffinity"][_REQUIRED], gaps)) if affinity else (),
        anti_affinity=tuple(_pod_terms(affinity["podAntiAffinity"][_REQUIRED], gaps)) if affinity else (),
        preferred_anti_affinity=tuple(_pod_terms(apart, [])),
        spreads=tuple(_spreads(spec["topologySpreadConstraints"], gaps)),
        priority_class=spec["priorityClassName"].text(),
        runtime_class=spec["runtimeClassName"].text(),
        has_local_storage=any(map(_is_local, spec["volumes"])),
        has_deadline=stated.get("activeDeadlineSeconds") is not None,
        claims=tuple(_claims(spec["volumes"])),
        gaps=tuple(gaps),
        service_account=account.text(),
        service_account_ref=account.ref,
        security_breaches=tuple(read_breaches(template)),
    )
    if _constraints(pod) > MAX_CONSTRAINTS:
        excess = Gap("placement", f"it has more than {MAX_CONSTRAINTS} scheduling constraints", spec.ref)
        return Pod(spec.ref, labels=pod.labels, gaps=(excess,))
    return pod


def _constraints(pod: Pod) -> int:
    count = sum(map(len, (pod.node_selector, pod.tolerations, pod.affinity, pod.anti_affinity, pod.spreads)))
    for term in (*(pod.node_affinity or ()), *(each.term for each in pod.preferences)):
        count += len(term.requirements) or 1
    return count


def _init_role(container: Field) -> Literal["main", "init", "sidecar"]:
    return "sidecar" if container["restartPolicy"].value == "Always" else "init"


def _gaps(spec: Field) -> Iterator[Gap]:
    scheduler, devices = spec["schedulerName"], spec["resourceClaims"]
    if scheduler.text() not in ("", "default-scheduler"):
        yield Gap(
            "placement", f"it is placed by the scheduler {scheduler.text()}, which is not modelled", scheduler.ref
        )
    if devices.value:
        yield Gap("resources", "it uses dynamic resource allocation, which is not modelled", devices.ref)
    if any(type(key) is not str for key in spec.value or ()):
        yield Gap("placement", "a key of its pod template does not resolve", spec.ref)


def _container(container: Field, role: Literal["main", "init", "sidecar"], gaps: list[Gap]) -> Container:
    resources = container["resources"]
    requests, unknown_requests = _amounts(resources["requests"], gaps)
    limits, unknown_limits = _amounts(resources["limits"], [])
    from_limits = frozenset(
        name for name in limits if name not in requests and f"requests.{name}" not in unknown_requests
    )
    for entry in unknown_limits:
        if entry.partition(".")[2] not in requests:
            gaps.append(Gap("resources", f"{entry}, which stands in for a request, does not resolve", resources.ref))
    return Container(
        str(container["name"].text()),
        {name: limits[name] for name in sorted(from_limits)} | requests,
        limits,
        role,
        unresolved=frozenset(unknown_requests + unknown_limits),
        limits_as_requests=from_limits,
        image=str(container["image"].text()),
        arguments=container["command"].strings() + container["args"].strings(),
        ref=container.ref,
        has_resources=bool(resources),
    )


def _amounts(section: Field, gaps: list[Gap]) -> tuple[dict[str, int], list[str]]:
    """The quantities that resolve, and the names of those that do not."""
    amounts = section.resources()
    if not section or (isinstance(section.value, dict) and len(amounts) == len(section.value)):
        return amounts, []
    unresolved = []
    for name, amount in section.items():
        if name not in amounts and amount:
            entry = f"{section.path[-1]}.{name}" if isinstance(name, str) else str(section.path[-1])
            unresolved.append(entry)
            gaps.append(Gap("resources", f"{entry} is {amount.text()}, which does not resolve", amount.ref))
        elif isinstance(name, str) and not amount:
            amounts[name] = 0
    return amounts, unresolved


def _host_ports(container: Field, host_network: bool, gaps: list[Gap]) -> Iterator[HostPort]:
    for entry in container["ports"]:
        # On the host's network, a container port is a host port.
        port = entry["containerPort" if host_network and not entry["hostPort"].value else "hostPort"]
        number, protocol, address = port.integer(0), entry["protocol"].text(), entry["hostIP"].text()
        if number and isinstance(protocol, str) and isinstance(address, str):
            yield HostPort(number, protocol or "TCP", address or "0.0.0.0", port.ref)
        elif number != 0:
            gaps.append(Gap("topology", "a host port does not resolve", port.ref))


def _preferences(preferred: Field) -> Iterator[Preference]:
    for item in preferred:
        yield Preference(item["weight"].integer() or 1, read_term(item["preference"]))


def _pod_terms(terms: Iterable[Field], gaps: list[Gap]) -> Iterator[PodTerm]:
    for term in terms:
        key = term["topologyKey"].text()
        lists = [term[name].texts() for name in ("namespaces", "matchLabelKeys", "mismatchLabelKeys")]
        if not all(isinstance(text, str) for texts in ((key,), *lists) for text in texts):
            gaps.append(Gap("topology", "a pod affinity term does not resolve", term.ref))
            continue
        namespaces, match, mismatch = (tuple(map(str, texts)) for texts in lists)
        selector, of_namespaces = read_selector(term["labelSelector"]), read_selector(term["namespaceSelector"])
        yield PodTerm(str(key), selector, namespaces, of_namespaces, match, mismatch, term.ref)


def _spreads(constraints: Field, gaps: list[Gap]) -> Iterator[Spread]:
    for item in constraints:
        names = ("topologyKey", "whenUnsatisfiable", "nodeAffinityPolicy", "nodeTaintsPolicy")
        key, when, affinity_policy, taints_policy = texts = [item[name].text() for name in names]
        skew, domains = item["maxSkew"].integer(), item["minDomains"].integer(1)
        if skew and domains and all(isinstance(text, str) for text in (*texts, *item["matchLabelKeys"].texts())):
            yield Spread(
                str(key),
                max(skew, 1),
                read_selector(item["labelSelector"]),
                hard=when != "ScheduleAnyway",
                min_domains=domains,
                honours_affinity=affinity_policy != "Ignore",
                honours_taints=taints_policy == "Honor",
                match_label_keys=item["matchLabelKeys"].strings(),
                ref=item.ref,
            )
        elif when != "ScheduleAnyway":
            gaps.append(Gap("topology", "a spread constraint does not resolve", item.ref))


def _claims(volumes: Field) -> Iterator[Claim]:
    for volume in volumes:
        name = volume["persistentVolumeClaim"]["claimName"]
        if isinstance(name.value, str):
            yield Claim(name.value, name.ref)


def _is_local(volume: Field) -> bool:
    return bool(volume["hostPath"]) or (
        volume["emptyDir"].value is not None and volume["emptyDir"]["medium"].value != "Memory"
    )
