"""Kubernetes resource quantities, held exactly as whole thousandths of a unit."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

Resources = Mapping[str, int]
"""Resource name to thousandths: one core, one byte and one pod are each 1000."""

UNIT = 1000
MI = 2**20 * UNIT
GI = 2**30 * UNIT
CPU, MEMORY, STORAGE, PODS = "cpu", "memory", "ephemeral-storage", "pods"
STANDARD_RESOURCES = (CPU, MEMORY, STORAGE, PODS)

_LARGEST = (2**63 - 1) * UNIT
_LONGEST_TEXT = 200
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_QUANTITY = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]{1,18})|([KMGTPE]i|[numkMGTPE]?))")


def parse_quantity(value: object) -> int | None:
    """Thousandths, rounded away from zero as the API server does; None if it would refuse the value."""
    if isinstance(value, str):
        return _parse(value.strip(" "))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return _parse(str(max(-_LARGEST, min(value, _LARGEST)) if isinstance(value, int) else value))


@lru_cache(maxsize=4096)
def _parse(text: str) -> int | None:
    match = _QUANTITY.fullmatch(text) if 0 < len(text) <= _LONGEST_TEXT else None
    if match is None:
        return None
    sign, whole, fraction, exponent, suffix = match.groups(default="")
    digits = int(whole + fraction or "0") << _BINARY.get(suffix, 0)
    power = (int(exponent) if exponent else _DECIMAL.get(suffix, 0)) + 3 - len(fraction)
    # Past these powers the result is the cap or one thousandth, so never build the huge number.
    power = max(-2 * _LONGEST_TEXT, min(power, 30))
    amount: int = min(digits * 10**power if power >= 0 else -(-digits // 10**-power), _LARGEST)
    return -amount if sign == "-" else amount


def is_bytes(resource: str) -> bool:
    return resource in (MEMORY, STORAGE, "storage") or resource.startswith("hugepages-")


def is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource


def format_quantity(resource: str, amount: int) -> str:
    """A valid quantity for people to read. Sizes above 10Mi that are no whole Mi or M are rounded to Mi."""
    if amount % UNIT and (not is_bytes(resource) or abs(amount) < 10 * MI):
        return f"{amount}m"
    if is_bytes(resource) and amount:
        for suffix, size in (("Ti", 1024 * GI), ("Gi", GI), ("G", 10**12), ("Mi", MI), ("M", 10**9)):
            if amount % size == 0:
                return f"{amount // size}{suffix}"
        if abs(amount) >= 10 * MI:
            return f"{(amount + MI // 2) // MI}Mi"
        if amount % (1024 * UNIT) == 0:
            return f"{amount // (1024 * UNIT)}Ki"
    return str(amount // UNIT)


def format_resources(resources: Resources) -> str:
    return ", ".join(f"{name} {format_quantity(name, amount)}" for name, amount in sorted(resources.items()))


def total(parts: Iterable[Resources]) -> dict[str, int]:
    result: dict[str, int] = {}
    for part in parts:
        for name, amount in part.items():
            result[name] = result.get(name, 0) + amount
    return result


def peak(parts: Iterable[Resources]) -> dict[str, int]:
    result: dict[str, int] = {}
    for part in parts:
        for name, amount in part.items():
            result[name] = max(result.get(name, 0), amount)
    return result
