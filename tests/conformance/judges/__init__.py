"""From a recorded case and podfit's answers to judgements. Needs no server."""

from tests.conformance.answers import NoAnswerError, ask_podfit
from tests.conformance.judges import disruption, placement
from tests.conformance.judges.outcomes import Judgement, Outcome, quoted

JUDGES = (
    placement.judge_verdicts,
    placement.judge_first_pods,
    placement.judge_counts,
    placement.judge_deployment,
    placement.judge_growth,
    disruption.judge_rollout,
    disruption.judge_evictions,
    disruption.judge_drains,
)
# A case's steps may stop short of what these rules claim: an update is not tried where the replicas did not land.
MAY_GO_UNTRIED = {
    *placement.NOWHERE_RULES,
    *placement.OWN_RULES,
    *(rule for rules in disruption.BUDGET_RULES.values() for rule in rules),
    "pool-oversubscribed",
    "rollout-deadlock",
    "volume-conflict",
}


def judge(case, answers):
    judgements = [judgement for each in JUDGES for judgement in each(case, answers)]
    weighed = {claim for judgement in judgements for claim in judgement.claims}
    left = [claim for claim in answers.claims if claim.severity == "error" and claim not in weighed]
    return judgements + [_judge_other_error(case, claim) for claim in left]


def ask_and_judge(case):
    try:
        return judge(case, ask_podfit(case))
    except NoAnswerError as error:
        return [Judgement("other errors", Outcome.DIFFERS, str(error))]


def _judge_other_error(case, claim):
    if claim.rule in MAY_GO_UNTRIED:
        return Judgement("other errors", Outcome.UNTRIED, claim.rule)
    if claim.rule == "noop-node-selector-annotation" and "PodNodeSelector" not in case.admission:
        return Judgement("other errors", Outcome.UNTRIED, claim.rule)
    # Kubernetes accepted every object, and no generator writes what the remaining rules look for.
    return Judgement("other errors", Outcome.FALSE_ERROR, quoted(claim))
