"""What rules import. Only the names in docs/rule-packs.md are stable; the others serve the built-in rules."""

from podfit.api.rule import Review, Rule, WaiverUse, describe
from podfit.model.cluster import (
    EXTENDED_RESOURCE_TOLERATION,
    POD_NODE_SELECTOR,
    POD_TOLERATION_RESTRICTION,
    Cluster,
    Inventory,
)
from podfit.model.doubts import Doubt, likely
from podfit.model.labels import keys
from podfit.model.labels.selectors import Requirement, Term
from podfit.model.labels.taints import NO_EXECUTE, NO_SCHEDULE, PREFER_NO_SCHEDULE, Taint, Toleration
from podfit.model.labels.values import ValueSet
from podfit.model.location import NOWHERE, Ref
from podfit.model.machines import Machine
from podfit.model.meta import Meta, ObjectId
from podfit.model.objects import (
    Amount,
    Autoscaler,
    LimitRange,
    Namespace,
    PodDisruptionBudget,
    PostgresCluster,
    PriorityClass,
    PriorityExpander,
    Quota,
    RuntimeClass,
    ServiceAccount,
    StorageClass,
    UnknownResource,
    Volume,
    VolumeClaim,
)
from podfit.model.pods import Container, HostPort, Pod, PodTerm, Spread
from podfit.model.pools import Label, Pool
from podfit.model.quantity import CPU, MEMORY, PODS, STORAGE, UNIT, format_quantity, format_resources, is_extended
from podfit.model.reporting.coverage import ClusterSummary
from podfit.model.reporting.findings import Edit, Finding, Fix, Related, Severity
from podfit.model.reporting.results import Result, Undecided
from podfit.model.reporting.wording import counted, did_you_mean, is_slip, listed, near_misses, nearest
from podfit.model.verdict import NO, UNKNOWN, YES, Unknown, Verdict
from podfit.model.workloads import RollingUpdate, Workload
from podfit.placement.admission import quotas
from podfit.placement.admission.mutation import BUILT_IN_PRIORITIES, device_tolerations
from podfit.placement.admission.platforms import likely_rejections
from podfit.placement.admission.rejection import Rejection
from podfit.placement.autoscaling.launches import launch_limits
from podfit.placement.capacity import affinity_groups
from podfit.placement.capacity.count import Count
from podfit.placement.capacity.flow import Cut, contenders, cuts, deployable_sets
from podfit.placement.capacity.fragmentation import Fragmentation
from podfit.placement.capacity.packing import Overflow, Packing
from podfit.placement.capacity.repulsions import DomainsTaken, Repulsions
from podfit.placement.change import Change, known_pools
from podfit.placement.disruption.budgets import BudgetStatus
from podfit.placement.disruption.drain import Drain, worst_drain
from podfit.placement.disruption.pressure import SYSTEM_CRITICAL, can_preempt, is_placeholder, neighbours
from podfit.placement.disruption.rollout import Stall, stall
from podfit.placement.explain.blockers import Blocker, describe_label, label_ref
from podfit.placement.explain.doubts import (
    ESTIMATE,
    ORDER,
    count_doubts,
    mixing_doubts,
    platform_doubts,
    pool_doubts,
    values_doubts,
)
from podfit.placement.explain.evidence import (
    Shortage,
    refusal_lines,
    refusal_places,
    refusals,
    shortage,
    shortened,
    size_ref,
)
from podfit.placement.filters.node_affinity import Clause, clauses_of, to_blame
from podfit.placement.filters.pinning import names_a_pool, pin
from podfit.placement.filters.placements import Placement
from podfit.placement.filters.reach import Fit, Reach
from podfit.placement.filters.taint_toleration import tolerates, untolerated
from podfit.placement.filters.volumes import Attachment
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet
from podfit.placement.overlays import same_namespace
from podfit.placement.pairing import objects_of
from podfit.simulation import failed_drills
from podfit.simulation.autoscaling.autoscaler import ClusterAutoscaler
from podfit.simulation.autoscaling.spill import SpillChoice, spill_order

ERROR, WARNING, NOTE, OFF = Severity.ERROR, Severity.WARNING, Severity.NOTE, Severity.OFF

__all__ = [
    "BUILT_IN_PRIORITIES",
    "CPU",
    "ERROR",
    "ESTIMATE",
    "EXTENDED_RESOURCE_TOLERATION",
    "MEMORY",
    "NO",
    "NOTE",
    "NOWHERE",
    "NO_EXECUTE",
    "NO_SCHEDULE",
    "OFF",
    "ORDER",
    "PODS",
    "POD_NODE_SELECTOR",
    "POD_TOLERATION_RESTRICTION",
    "PREFER_NO_SCHEDULE",
    "STORAGE",
    "SYSTEM_CRITICAL",
    "UNIT",
    "UNKNOWN",
    "WARNING",
    "YES",
    "Amount",
    "Attachment",
    "Autoscaler",
    "Blocker",
    "BudgetStatus",
    "Change",
    "Clause",
    "Cluster",
    "ClusterAutoscaler",
    "ClusterSummary",
    "Container",
    "Count",
    "Cut",
    "DomainsTaken",
    "Doubt",
    "Drain",
    "Edit",
    "Finding",
    "Fit",
    "Fix",
    "Fragmentation",
    "Graph",
    "HostPort",
    "Inventory",
    "Label",
    "LimitRange",
    "Machine",
    "Meta",
    "Namespace",
    "NodeSet",
    "ObjectId",
    "Overflow",
    "Packing",
    "Placement",
    "Pod",
    "PodDisruptionBudget",
    "PodTerm",
    "Pool",
    "PostgresCluster",
    "PriorityClass",
    "PriorityExpander",
    "Quota",
    "Reach",
    "Ref",
    "Rejection",
    "Related",
    "Repulsions",
    "Requirement",
    "Result",
    "Review",
    "RollingUpdate",
    "Rule",
    "RuntimeClass",
    "ServiceAccount",
    "Severity",
    "Shortage",
    "SpillChoice",
    "Spread",
    "Stall",
    "StorageClass",
    "Taint",
    "Term",
    "Toleration",
    "Undecided",
    "Unknown",
    "UnknownResource",
    "ValueSet",
    "Verdict",
    "Volume",
    "VolumeClaim",
    "WaiverUse",
    "Workload",
    "affinity_groups",
    "can_preempt",
    "clauses_of",
    "contenders",
    "count_doubts",
    "counted",
    "cuts",
    "deployable_sets",
    "describe",
    "describe_label",
    "device_tolerations",
    "did_you_mean",
    "failed_drills",
    "format_quantity",
    "format_resources",
    "is_extended",
    "is_placeholder",
    "is_slip",
    "keys",
    "known_pools",
    "label_ref",
    "launch_limits",
    "likely",
    "likely_rejections",
    "listed",
    "mixing_doubts",
    "names_a_pool",
    "near_misses",
    "nearest",
    "neighbours",
    "objects_of",
    "pin",
    "platform_doubts",
    "pool_doubts",
    "quotas",
    "refusal_lines",
    "refusal_places",
    "refusals",
    "same_namespace",
    "shortage",
    "shortened",
    "size_ref",
    "spill_order",
    "stall",
    "to_blame",
    "tolerates",
    "untolerated",
    "values_doubts",
    "worst_drain",
]
