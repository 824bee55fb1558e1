"""A policy, once its expressions are checked."""

from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from podfit.engine.policies.evaluation import UndecidedError, evaluate
from podfit.engine.policies.inputs import FIELDS
from podfit.engine.policies.syntax import parse
from podfit.engine.policies.values import Path, Variable
from podfit.model.location import Ref, Span
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import RuleText
from podfit.model.settings import Settings, Stated
from podfit.readers.config.mistakes import Mistakes
from podfit.sources.yaml.positions import Point, YamlOrigin

Answer = bool | str
"""A string says why there is no telling."""

_VARIABLES = {"workload": ("workload",), "pool": ("pool",), "placement": ("workload", "pool", "placement")}


class Condition:
    def __init__(self, text: str, variables: Sequence[str]) -> None:
        parsed = parse(text, variables)
        self.text = " ".join(text.split())
        self.reads, self.problems, self._tree = parsed.reads, parsed.problems, parsed.tree
        self._paths = {name: _paths_below(name, parsed.reads) for name in variables}
        self._answers: dict[Hashable, Answer] = {}

    def on(self, variables: Mapping[str, Variable]) -> Answer:
        key = tuple(variables[name].view(paths) for name, paths in self._paths.items() if paths)
        answer = self._answers.get(key)
        if answer is None:
            try:
                answer = evaluate(self._tree, variables)
            except UndecidedError as error:
                answer = str(error)
            self._answers[key] = answer
        return answer


def _paths_below(variable: str, reads: Sequence[Path]) -> tuple[Path, ...]:
    if (variable,) in reads:
        return tuple((name,) for name in FIELDS[variable])
    return tuple(path[1:] for path in reads if path[0] == variable)


@dataclass(frozen=True)
class Policy:
    id: str
    subject: str
    """`workload`, `pool` or `placement`."""
    when: Condition
    require: Condition
    severity: Severity
    message: str
    owner: str
    description: str
    examples: Mapping[str, Sequence[str]]
    ref: Ref

    @property
    def text(self) -> RuleText:
        when = f" for which `{self.when.text}`" if self.when.text != "true" else ""
        demand = f"Every {self.subject}{when} must meet `{self.require.text}`."
        parts = (self.description.strip(), demand, self.owner and f"Owner: {self.owner}")
        return RuleText(self.id, self.severity, self.message or demand, "\n\n".join(filter(None, parts)), about="form")


def read_policies(settings: Settings, taken: Container[str]) -> list[Policy]:
    """Raises one `UsageError` that lists every mistake."""
    mistakes = Mistakes("the configuration")
    policies = [_read(stated) for stated in settings.policies]
    for policy in policies:
        if policy.id in taken:
            mistakes.add(policy.ref.child("id"), f"{policy.id} is the id of a rule; choose another")
        for key, condition in (("when", policy.when), ("require", policy.require)):
            for offset, problem in condition.problems:
                mistakes.add_at(_position(policy.ref.child(key), offset), f"{policy.id}: {key}: {problem}")
    mistakes.raise_any()
    return policies


def _read(stated: Stated) -> Policy:
    data: Mapping[str, Any] = stated.data
    subject = data["for"]
    return Policy(
        id=data["id"],
        subject=subject,
        when=_condition(data.get("when") or "true", subject),
        require=_condition(data["require"], subject),
        severity=Severity[(data.get("severity") or "error").upper()],
        message=" ".join((data.get("message") or "").split()),
        owner=data.get("owner") or "",
        description=data.get("description") or "",
        examples=data.get("examples") or {},
        ref=stated.ref,
    )


@lru_cache(maxsize=1024)
def _condition(text: str, subject: str) -> Condition:
    """Shared, so that clusters and revisions share its answers."""
    return Condition(text, _VARIABLES[subject])


def _position(ref: Ref, offset: int) -> Span:
    """Where a character of a YAML string is written: quoting and folding add characters, but keep the order."""
    origin = ref.origin
    if not isinstance(origin, YamlOrigin) or not (node := origin.walk(ref.path)[-1][1]).scalar:
        return ref.span()
    wanted = [character for character in node.scalar[: offset + 1] if not character.isspace()]
    is_block = node.style in ("|", ">")
    first = Point(node.start.line + 1, 0) if is_block else Point(node.start.line, node.start.column + len(node.style))
    matched = 0
    for row, line in enumerate(origin.text.split("\n")[first.line : node.end.line + 1], first.line):
        for column in range(first.column if row == first.line else 0, len(line)):
            if matched < len(wanted) and line[column] == wanted[matched]:
                matched += 1
                if matched == len(wanted):
                    return origin.span(Point(row, column))
    return ref.span()
