"""Amounts of a resource, as a sentence has them."""

from podfit.api import CPU, PODS, UNIT, counted, format_quantity, is_extended


def amount_of(resource: str, amount: int) -> str:
    """`3 cpu`, `8Gi of memory`, `2 pod slots`."""
    if resource == PODS:
        return counted(amount // UNIT, "pod slot")
    return f"{format_quantity(resource, amount)} {'' if resource == CPU or is_extended(resource) else 'of '}{resource}"
