"""Reads the selectors and tolerations that many kinds share."""

from podfit.model.labels.keys import NODE_NAME
from podfit.model.labels.selectors import UNRESOLVED, LabelSelector, Requirement, Term
from podfit.model.labels.taints import Toleration
from podfit.readers.fields import Field


def read_inline(mapping: Field) -> tuple[Requirement, ...]:
    """A `nodeSelector` or `matchLabels`. `kubectl apply` drops an entry whose value is null."""
    return tuple(
        Requirement(key, "In", (value.text(),), value.ref, inline=True) for key, value in mapping.items() if value
    )


def read_expressions(expressions: Field) -> tuple[Requirement, ...]:
    return tuple(
        Requirement(item["key"].text(), item["operator"].text(), item["values"].texts(), item.ref)
        for item in expressions
    )


def read_selector(selector: Field) -> LabelSelector | None:
    if not selector:
        return None
    requirements = read_inline(selector["matchLabels"]) + read_expressions(selector["matchExpressions"])
    if isinstance(selector.value, dict) and not selector.value.keys() <= {"matchLabels", "matchExpressions"}:
        requirements += (UNRESOLVED,)
    return LabelSelector(requirements, selector.ref)


def read_term(term: Field) -> Term:
    fields = tuple(
        Requirement(NODE_NAME if field.key == "metadata.name" else field.key, field.operator, field.values, field.ref)
        for field in read_expressions(term["matchFields"])
    )
    return Term(read_expressions(term["matchExpressions"]) + fields, term.ref)


def read_terms(node_selector: Field) -> tuple[Term, ...] | None:
    """A mapping that has `nodeSelectorTerms`; None if there is none."""
    return tuple(map(read_term, node_selector["nodeSelectorTerms"])) if node_selector else None


def read_tolerations(tolerations: Field) -> tuple[Toleration, ...]:
    return tuple(
        Toleration(
            item["key"].text(),
            item["operator"].text() or "Equal",
            item["value"].text(),
            item["effect"].text(),
            item["tolerationSeconds"].integer(),
            item.ref,
        )
        for item in tolerations
        if item
    )
