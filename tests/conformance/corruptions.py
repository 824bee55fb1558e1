"""Ways to make podfit's answers wrong on purpose. Each takes a case and its answers, and gives other answers."""

from dataclasses import replace

from tests.conformance.answers import Claim
from tests.conformance.manifests import key, of_kind

WARNINGS = ("replicas-exceed-capacity", "unsatisfiable-pod-affinity", "rollout-deadlock", "admission-rejects-pod")
OTHER_RULE = {
    "unsatisfiable-affinity": "missing-toleration",
    "missing-toleration": "unsatisfiable-affinity",
    "requests-exceed-allocatable": "unsatisfiable-pod-affinity",
    "pdb-blocks-drain": "pdb-overlap",
}


def vague_counts(case, answers):
    vague = {name: {"placedAtLeast": 0, "placed": fate["wanted"]} for name, fate in case.deployed().items()}
    return replace(answers, workloads={name: said | vague.get(name, {}) for name, said in answers.workloads.items()})


def one_replica_too_many(case, answers):
    counts = {name: len(fate["running"]) + 1 for name, fate in case.fates_alone().items() if fate["running"]}
    wrong = {name: {"placedAtLeast": count, "placed": count} for name, count in counts.items()}
    return replace(answers, workloads={name: said | wrong.get(name, {}) for name, said in answers.workloads.items()})


def four_warnings_on_every_workload(case, answers):
    return _adding(answers, [Claim(rule, "warning", name) for name in answers.workloads for rule in WARNINGS])


def a_rollout_error_on_every_deployment(case, answers):
    return _adding(answers, [Claim("rollout-deadlock", "error", key(d)) for d in of_kind(case.objects, "Deployment")])


def an_oversubscribed_node_everywhere(case, answers):
    if any(claim.rule == "pool-oversubscribed" for claim in answers.claims):
        return answers
    return _adding(answers, [Claim("pool-oversubscribed", "error", key(of_kind(case.objects, "Node")[0]))])


def errors_on_the_wrong_object(case, answers):
    """Each moves to the next object of its kind."""

    def moved(claim):
        names = [key(item) for item in of_kind(case.objects, claim.subject.partition("/")[0])]
        return replace(claim, subject=names[(names.index(claim.subject) + 1) % len(names)])

    return _changing_errors(answers, moved)


def errors_of_the_wrong_rule(case, answers):
    return _changing_errors(answers, lambda claim: replace(claim, rule=OTHER_RULE.get(claim.rule, "volume-conflict")))


def errors_as_warnings(case, answers):
    return _changing_errors(answers, lambda claim: replace(claim, severity="warning"))


def no_errors(case, answers):
    return _changing_errors(answers, lambda claim: replace(claim, severity="note"))


def _adding(answers, claims):
    said = {(claim.rule, claim.subject) for claim in answers.claims}
    return replace(answers, claims=(*answers.claims, *(c for c in claims if (c.rule, c.subject) not in said)))


def _changing_errors(answers, change):
    """Findings that merely trade places are no change."""
    claims = tuple(change(claim) if claim.severity == "error" else claim for claim in answers.claims)
    before, after = ({replace(claim, message="") for claim in each} for each in (answers.claims, claims))
    return answers if before == after else replace(answers, claims=claims)
