"""From a recorded case and podfit's answers to judgements. Needs no server.

Each failure needs a finding, and each finding a failure, of the same rule and on the same object.
"""

from tests.conformance.answers import NoAnswerError, ask_podfit
from tests.conformance.judges import disruption, placement, verdicts
from tests.conformance.judges.oracles import Oracle
from tests.conformance.judges.outcomes import Judgement, Outcome
from tests.conformance.manifests import key

OBSERVATIONS = (
    placement.own_failures,
    placement.shared_failures,
    placement.daemon_failures,
    placement.growth_failures,
    placement.gaps_in_reach,
    placement.ignored_annotations,
    disruption.stalled_updates,
    disruption.untried_updates,
    disruption.refused_evictions,
    disruption.stalled_drains,
    disruption.ignored_cordons,
)
# These warn of what the kubelet does, or of a clause that has no effect.
ADVICE_RULES = ("evicted-first", "pinned-without-limits", "memory-overcommit", "dead-preference", "ignored-setting")
# These may warn of what only some orders of the scheduler bring about. With each, the kinds that it can be about.
ORDER_RULES = {
    "replicas-exceed-capacity": ("Deployment", "StatefulSet"),
    "unsatisfiable-pod-affinity": ("Deployment", "StatefulSet", "Job"),
    "rollout-deadlock": ("Deployment",),
    "preemption-risk": ("Deployment",),
    "pool-oversubscribed": ("Node",),
    "pdb-blocks-drain": ("PodDisruptionBudget",),
    "drain-has-no-room": ("PodDisruptionBudget",),
}


class Judge:
    """Works out one case's failures, and then judges any answers to it."""

    def __init__(self, case):
        self.case, self._oracle = case, Oracle(case)
        self._failures = [failure for observation in OBSERVATIONS for failure in observation(case, self._oracle)]

    def __call__(self, answers):
        claims = [claim for claim in answers.claims if claim.severity != "note"]
        return [
            *verdicts.judge_verdicts(self.case, answers),
            *verdicts.judge_counts(self.case, answers, self._oracle),
            *filter(None, (_judge_failure(failure, claims, answers) for failure in self._failures)),
            *(_judge_claim(self.case, claim, self._failures, self._oracle) for claim in claims),
        ]


def ask_and_judge(case):
    try:
        return Judge(case)(ask_podfit(case))
    except NoAnswerError as error:
        return [Judgement("verdict", Outcome.DIFFERS, str(error))]


def _judge_failure(failure, claims, answers):
    """Nothing if a finding names it: that counts once, as the finding's outcome."""
    severities = {claim.severity for claim in claims if (claim.rule, claim.subject) in failure.fits}
    if not severities and failure.needs:
        return Judgement(failure.question, Outcome.MISSED, failure.detail)
    if not severities and failure.excuse:
        return Judgement(failure.question, Outcome.UNREPORTED, failure.excuse)
    name, count = failure.certain_below
    most = answers.workloads.get(name, {}).get("placed")
    if severities == {"warning"} and (failure.needs == "error" or (most is not None and most < count)):
        return Judgement(failure.question, Outcome.UNDERSTATED, failure.detail)
    return None


def _judge_claim(case, claim, failures, oracle):
    named = [failure for failure in failures if (claim.rule, claim.subject) in failure.fits]
    if claim.severity == "error":
        certain = [failure.observed for failure in named if not failure.avoidable]
        outcome = Outcome.CONFIRMED if any(certain) else Outcome.PROVED if certain else Outcome.FALSE_ERROR
    elif named:
        outcome = Outcome.BORNE_OUT
    elif claim.subject not in map(key, case.objects):
        outcome = Outcome.FALSE_WARNING
    elif claim.rule in ADVICE_RULES:
        outcome = Outcome.ADVICE
    elif claim.subject.partition("/")[0] in ORDER_RULES.get(claim.rule, ()) and oracle.leaves_choices(claim.rule):
        outcome = Outcome.NOT_BORNE_OUT
    else:
        outcome = Outcome.FALSE_WARNING
    return Judgement(claim.rule, outcome, f"on {claim.subject}: {claim.message}")
