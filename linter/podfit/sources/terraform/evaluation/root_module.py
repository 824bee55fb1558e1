"""Evaluation within one root module."""

from collections.abc import Sequence

from podfit.sources.terraform.evaluation.evaluator import EvaluationError, Evaluator
from podfit.sources.terraform.evaluation.program import Program, TooLargeError
from podfit.sources.terraform.evaluation.references import References
from podfit.sources.terraform.evaluation.scopes import Scope, Term
from podfit.sources.terraform.evaluation.tracing import Traced, Tracer
from podfit.sources.terraform.hcl.syntax import Entry, Literal, Node, Place, Tuple
from podfit.sources.terraform.modules import Module


class Evaluation:
    """Every method raises `EvaluationError`."""

    def __init__(self, root: Module, evaluator: Evaluator) -> None:
        self.root, self.evaluator = root, evaluator
        self.references = References(root, self.value)
        self._tracer = Tracer(self.references)
        evaluator.restart_clock()

    def value(self, term: Term, *, of_pools: bool = False) -> object:
        self.evaluator.seconds_left()
        if isinstance(plain := self.references.expand(term.node, term.scope) or term.node, Literal):
            return plain.value
        try:
            return self.evaluator.run(Program(self.references).text(term), of_pools=of_pools)
        except TooLargeError:
            raise EvaluationError("its expressions are too large") from None

    def traced_together(self, terms: Sequence[tuple[Node, Scope, Place]], *, of_pools: bool = False) -> list[Traced]:
        """In one program, so that what they share is evaluated once."""
        if not terms:
            return []
        together = Tuple([Entry(Term(node, scope), place) for node, scope, place in terms])
        values = self.value(Term(together, terms[0][1]), of_pools=of_pools)
        if not isinstance(values, list):
            raise EvaluationError("tfparse failed on it")
        return [self.trace(value, *term) for value, term in zip(values, terms, strict=True)]

    def trace(self, value: object, node: Node, scope: Scope, place: Place) -> Traced:
        self.evaluator.seconds_left()
        return self._tracer.trace(value, node, scope, place)

    def traced(self, node: Node, scope: Scope, place: Place) -> Traced:
        return self.traced_together([(node, scope, place)])[0]
