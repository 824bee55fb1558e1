"""Counts judgements, and prints the totals."""

from collections import Counter

from tests.conformance.judges.outcomes import DISAGREEMENTS, Outcome

SHOWN_PER_CASE = 3


class Totals:
    def __init__(self):
        self.cases = self.scenarios = 0
        self.versions = set()
        self.counts = Counter()  # by question and outcome
        self.classes = Counter()  # of what lies outside the comparison
        self.disagreements = []  # lines

    def add(self, case, judgements):
        self.cases += 1
        self.scenarios += bool(case.seen_at("deploy"))
        self.versions.add(case.kubernetes)
        self.counts.update((judgement.question, judgement.outcome) for judgement in judgements)
        self.classes.update(
            (j.outcome, j.detail) for j in judgements if j.outcome in (Outcome.OUTSIDE, Outcome.UNTRIED)
        )
        wrong = [judgement for judgement in judgements if judgement.outcome in DISAGREEMENTS]
        self.disagreements += [
            f"{case.id}: {j.question}: {j.outcome.value}: {j.detail}" for j in wrong[:SHOWN_PER_CASE]
        ]

    def count(self, *outcomes, question=None):
        return sum(
            number
            for (asked, outcome), number in self.counts.items()
            if outcome in (outcomes or Outcome) and question in (None, asked)
        )

    def text(self):
        lines = []
        for outcome in Outcome:
            parts = [f"{n} {question}" for (question, o), n in sorted(self.counts.items(), key=str) if o is outcome]
            if outcome in (Outcome.OUTSIDE, Outcome.UNTRIED):
                parts = [f"{n} {name}" for (o, name), n in sorted(self.classes.items(), key=str) if o is outcome]
            lines.append(f"{self.count(outcome):>7}  {outcome.value}" + (f": {'; '.join(parts)}" if parts else ""))
        lines.append(
            f"{self.count(question='verdict')} pod-and-node verdicts and {self.scenarios} scenarios"
            f" in {self.cases} cases, Kubernetes {', '.join(sorted(self.versions))}:"
            f" {self.count(*DISAGREEMENTS)} disagreements, of which {self.count(Outcome.FALSE_ERROR)} false errors"
        )
        return "\n".join(lines)
