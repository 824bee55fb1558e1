"""Evaluation within one root module."""

from podfit.sources.terraform.evaluator import EvaluationError, Evaluator
from podfit.sources.terraform.modules import Module
from podfit.sources.terraform.program import Program, TooLargeError
from podfit.sources.terraform.references import References
from podfit.sources.terraform.scopes import Scope, Term
from podfit.sources.terraform.syntax import Literal, Node, Place
from podfit.sources.terraform.tracing import Traced, Tracer


class Evaluation:
    """Every method raises `EvaluationError`."""

    def __init__(self, root: Module, evaluator: Evaluator) -> None:
        self.root, self.evaluator = root, evaluator
        self.references = References(root, self.value)
        self._tracer = Tracer(self.references)
        evaluator.restart_clock()

    def value(self, term: Term) -> object:
        self.evaluator.seconds_left()
        if isinstance(term.node, Literal):
            return term.node.value
        try:
            return self.evaluator.run(Program(self.references).text(term))
        except TooLargeError:
            raise EvaluationError("its expressions are too large") from None

    def traced(self, node: Node, scope: Scope, place: Place) -> Traced:
        return self._tracer.trace(self.value(Term(node, scope)), node, scope, place)
