"""From a seed to cases. A case depends on its id alone."""

from dataclasses import replace

from tests.conformance.generators import (
    admission,
    disruption,
    eligibility,
    neighbours,
    pod_security,
    references,
    replicas,
    volumes,
)
from tests.conformance.generators.build import Dice

# Each family's generator, and its weight in the mix.
FAMILIES = {
    "eligibility": (eligibility.eligibility, 12),
    "replicas": (replicas.replicas, 14),
    "rollouts": (replicas.rollouts, 9),
    "spread-rollouts": (replicas.spread_rollouts, 4),
    "daemon-rollouts": (replicas.daemon_rollouts, 4),
    "daemon-neighbours": (replicas.daemon_neighbours, 4),
    "budgets": (disruption.budgets, 9),
    "drains": (disruption.drains, 6),
    "affinity": (neighbours.affinity, 8),
    "hooks": (neighbours.hooks, 4),
    "daemon-ports": (neighbours.daemon_ports, 2),
    "packing": (neighbours.packing, 5),
    "crowding": (neighbours.crowding, 5),
    "preemption": (neighbours.preemption, 4),
    "limit-ranges": (admission.limit_ranges, 5),
    "pod-resources": (admission.pod_resources, 4),
    "quotas": (admission.quotas, 5),
    "plugins": (admission.plugins, 6),
    "pod-security": (pod_security.pod_security, 5),
    "references": (references.references, 4),
    "volumes": (volumes.volumes, 5),
    "static-volumes": (volumes.static_volumes, 5),
}


def generate(seed, size, families=tuple(FAMILIES)):
    """`size` cases, mixed so that any first part of them holds each family in its share."""
    turns = sorted((number / FAMILIES[name][1], name, number) for name in families for number in range(size))
    return [case_of(f"{name}-{seed}-{number}") for _, name, number in turns[:size]]


def case_of(case_id):
    generator, _ = FAMILIES[case_id.rsplit("-", 2)[0]]
    return replace(generator(Dice(case_id)), id=case_id)
