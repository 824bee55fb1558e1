"""Checks on requests and limits: of a container, of a whole pod, and of a runtime's overhead."""

from collections.abc import Iterator

from podfit.model.quantity import CPU, MEMORY, STORAGE, UNIT, format_quantity, is_extended, parse_quantity, peak, total
from podfit.readers.validation.faults import Data, Fault, Mend, Rule, is_settled, mapping, mappings
from podfit.readers.validation.formats import CONTAINER_RESOURCES, HUGE_PAGES

_PLAIN = frozenset(CONTAINER_RESOURCES)


def amounts(quantities: object) -> dict[str, int]:
    """The entries that are known and valid."""
    return {
        name: amount
        for name, value in mapping(quantities).items()
        if type(name) is str and (amount := parse_quantity(value)) is not None
    }


def is_exclusive(resource: str) -> bool:
    """It cannot be overcommitted, so a request must equal its limit."""
    return is_extended(resource) or resource.startswith(HUGE_PAGES)


def millibyte_faults(parent: Data, key: str) -> Iterator[Fault]:
    """Kubernetes itself prints 1.2Gi as 1288490188800m, so only an amount below a kilobyte is taken for a slip."""
    for name in (MEMORY, STORAGE):
        value = mapping(parent.get(key)).get(name)
        if type(value) is str and value.endswith("m") and 0 < (amount := parse_quantity(value) or 0) < 1000 * UNIT:
            problem = f"is {value}, which is {amount / UNIT:g} bytes, since m means thousandths"
            mend = Mend("set", value.removesuffix("m") + "Mi")
            yield Fault((key, name), problem, f"Write {mend.value}.", mend, warning=f"has next to no {name}")


def _resources(resources: Data) -> Iterator[Fault]:
    written = {part: resources.get(part) for part in ("requests", "limits")}
    requests, limits = amounts(written["requests"]), amounts(written["limits"])
    for part in written:
        yield from millibyte_faults(resources, part)
    for name, request in requests.items():
        if request > limits.get(name, request) >= 0:
            asked, limit = (resources[part][name] for part in written)
            yield Fault(("requests", name), f"is {asked}, above its limit of {limit}", "Lower it, or raise the limit.")
    if _PLAIN.issuperset(requests) and _PLAIN.issuperset(limits):
        return
    for part, found in (("requests", requests), ("limits", limits)):
        for name, amount in found.items():
            if is_exclusive(name):
                yield from (fault.under(part) for fault in _exclusive_faults(name, amount))
                if part == "requests":
                    yield from _unequal_faults(name, amount, written["limits"])
    if pages := next((name for name in (*limits, *requests) if name.startswith(HUGE_PAGES)), None):
        names = {name for part in written.values() for name in mapping(part)}
        if all(map(is_settled, written.values())) and names.isdisjoint((CPU, MEMORY)):
            path = ("limits" if pages in limits else "requests", pages)
            yield Fault(path, "needs cpu or memory beside it", "Add a request or a limit for cpu or memory.")


def _exclusive_faults(name: str, amount: int) -> Iterator[Fault]:
    if is_extended(name):
        if amount % UNIT:
            yield Fault((name,), "must be a whole number", "An extended resource cannot be split: round it up.")
        return
    page = parse_quantity(name.removeprefix(HUGE_PAGES))
    if page is None or page <= 0 or page % UNIT:
        yield Fault((name,), "names no page size", "Write the size as in hugepages-2Mi or hugepages-1Gi.")
    elif -(-amount // UNIT) % (page // UNIT):
        yield Fault((name,), "must be a whole number of pages", f"Use a multiple of {name.removeprefix(HUGE_PAGES)}.")


def _unequal_faults(name: str, request: int, limits: object) -> Iterator[Fault]:
    limit = mapping(limits).get(name)
    advice = f"Set the limit for {name} to {format_quantity(name, request)}, or give only a limit."
    if limit is None and is_settled(limits):
        yield Fault(("requests", name), "needs an equal limit, since it cannot be overcommitted", advice)
    elif parse_quantity(limit) not in (None, request):
        problem = f"must equal its limit of {limit}, since it cannot be overcommitted"
        yield Fault(("requests", name), problem, advice, Mend("set", limit, safe=False))


def overhead_faults(parent: Data, key: str) -> Iterator[Fault]:
    for fault in _resources({"limits": parent.get(key)}):
        yield fault._replace(path=(key, *fault.path[1:]))


def pod_level_faults(spec: Data) -> Iterator[Fault]:
    resources = mapping(spec["resources"])
    if mapping(spec.get("os")).get("name") == "windows":
        yield Fault(("resources",), "cannot be set for a Windows pod", "Set resources on each container.")
    yield from (fault.under("resources") for fault in _resources(resources))
    needed, limits = _aggregate(spec, "requests"), amounts(resources.get("limits"))
    for name, amount in amounts(resources.get("requests")).items():
        if 0 <= amount < needed.get(name, 0):
            problem = f"is below the {format_quantity(name, needed[name])} that the containers request together"
            yield Fault(("resources", "requests", name), problem, "Raise it, or lower the containers' requests.")
    for name, amount in _aggregate(spec, "limits").items():
        if name.startswith(HUGE_PAGES) and amount > limits.get(name, amount):
            problem = f"is below the containers' limits, which come to {format_quantity(name, amount)}"
            yield Fault(("resources", "limits", name), problem, "Raise it, or lower the containers' limits.")
    for index, container in mappings(spec.get("containers")):
        for name, amount in amounts(mapping(container.get("resources")).get("limits")).items():
            if amount > limits.get(name, amount) >= 0:
                problem = f"is above the pod's limit of {resources['limits'][name]}"
                yield Fault(
                    ("containers", index, "resources", "limits", name), problem, "Lower it, or raise the pod's."
                )


def _aggregate(spec: Data, part: str) -> dict[str, int]:
    """A lower bound: what is unknown counts as nothing."""

    def own(container: Data) -> dict[str, int]:
        return amounts(mapping(container.get("resources")).get(part))

    sidecars: dict[str, int] = {}
    stages = []
    for _, container in mappings(spec.get("initContainers")):
        stages.append(total((sidecars, own(container))))
        if container.get("restartPolicy") == "Always":
            sidecars = stages[-1]
    return peak((*stages, total((sidecars, *(own(container) for _, container in mappings(spec.get("containers")))))))


RULES: dict[str, Rule] = {"resources": _resources, "overhead": lambda overhead: overhead_faults(overhead, "podFixed")}
