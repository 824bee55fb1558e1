"""Counts judgements, holds the vague ones to their bounds, and prints the totals."""

from collections import Counter

from tests.conformance.judges.outcomes import DISAGREEMENTS, Outcome

SHOWN_PER_CASE = 3
# An outcome, those that it is a share of, and the largest share. Each is right in one case and useless as a habit.
BOUNDS = (
    (Outcome.IN_RANGE, "count", (), 0.05),
    (Outcome.NOT_BORNE_OUT, None, (Outcome.NOT_BORNE_OUT, Outcome.BORNE_OUT), 0.25),
    (Outcome.UNREPORTED, None, (Outcome.UNREPORTED, Outcome.CONFIRMED, Outcome.BORNE_OUT), 0.10),
)
FEWEST_FOR_A_SHARE = 200  # cases


class Totals:
    def __init__(self):
        self.cases = self.scenarios = 0
        self.versions = set()
        self.counts = Counter()  # by question and outcome
        self.excuses = Counter()
        self.wrong = []  # lines

    def add(self, case, judgements):
        self.cases += 1
        self.scenarios += bool(case.seen_at("deploy"))
        self.versions.add(case.kubernetes)
        self.counts.update((judgement.question, judgement.outcome) for judgement in judgements)
        self.excuses.update(judgement.detail for judgement in judgements if judgement.outcome is Outcome.UNREPORTED)
        wrong = [judgement for judgement in judgements if judgement.outcome in DISAGREEMENTS]
        self.wrong += [f"{case.id}: {j.question}: {j.outcome.value}: {j.detail}" for j in wrong[:SHOWN_PER_CASE]]

    @property
    def disagreements(self):
        over = [line for line, share, bound in self._shares() if share > bound and self.cases >= FEWEST_FOR_A_SHARE]
        return [*sorted(self.wrong), *(f"too many: {line}" for line in over)]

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
            if outcome is Outcome.UNREPORTED:
                parts = [f"{n} {excuse}" for excuse, n in sorted(self.excuses.items())]
            lines.append(f"{self.count(outcome):>7}  {outcome.value}" + (f": {'; '.join(parts)}" if parts else ""))
        lines += [line for line, _, _ in self._shares()]
        lines.append(
            f"{self.count(question='verdict')} pod-and-node verdicts and {self.scenarios} scenarios"
            f" in {self.cases} cases, Kubernetes {', '.join(sorted(self.versions))}:"
            f" {self.count(*DISAGREEMENTS)} disagreements, of which {self.count(Outcome.FALSE_ERROR)} false errors"
        )
        return "\n".join(lines)

    def _shares(self):
        for outcome, question, among, bound in BOUNDS:
            part, whole = self.count(outcome), self.count(*among, question=question)
            yield f"{outcome.value}: {part} of {whole}, where {bound:.0%} is the most", part / (whole or 1), bound
