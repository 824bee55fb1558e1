"""What rules import. Only the names in docs/rule-packs.md are stable; the others serve the built-in rules."""

# `Name as Name` is how a typed package exports what it imports. The sorter would give each name a statement.
# ruff: noqa: I001

from podfit.api.diff import ChangedLine as ChangedLine, Diff as Diff, Reached as Reached
from podfit.api.rule import Review as Review, Rule as Rule, WaiverUse as WaiverUse, describe as describe
from podfit.model.cluster import (
    EXTENDED_RESOURCE_TOLERATION as EXTENDED_RESOURCE_TOLERATION,
    POD_NODE_SELECTOR as POD_NODE_SELECTOR,
    POD_TOLERATION_RESTRICTION as POD_TOLERATION_RESTRICTION,
    Cluster as Cluster,
    Inventory as Inventory,
)
from podfit.model.doubts import Doubt as Doubt, likely as likely
from podfit.model.grouping import grouped as grouped
from podfit.model.kinds import Role as Role, kind_of as kind_of
from podfit.model.labels import keys as keys
from podfit.model.labels.selectors import Requirement as Requirement
from podfit.model.labels.taints import Taint as Taint, Toleration as Toleration
from podfit.model.labels.values import ValueSet as ValueSet
from podfit.model.location import NOWHERE as NOWHERE, Ref as Ref, ref_at as ref_at
from podfit.model.meta import Meta as Meta
from podfit.model.objects import (
    Autoscaler as Autoscaler,
    Namespace as Namespace,
    PodDisruptionBudget as PodDisruptionBudget,
    PostgresCluster as PostgresCluster,
    PriorityClass as PriorityClass,
    PriorityExpander as PriorityExpander,
    Quota as Quota,
    RuntimeClass as RuntimeClass,
    ServiceAccount as ServiceAccount,
    StorageClass as StorageClass,
    UnknownResource as UnknownResource,
    Volume as Volume,
    VolumeClaim as VolumeClaim,
)
from podfit.model.pods import HostPort as HostPort, Pod as Pod, PodTerm as PodTerm, Spread as Spread
from podfit.model.pools import Label as Label, Pool as Pool
from podfit.model.quantity import (
    CPU as CPU,
    MEMORY as MEMORY,
    PODS as PODS,
    UNIT as UNIT,
    format_quantity as format_quantity,
    format_resources as format_resources,
    is_extended as is_extended,
)
from podfit.model.reporting.coverage import ClusterSummary as ClusterSummary
from podfit.model.reporting.findings import (
    Edit as Edit,
    Finding as Finding,
    Fix as Fix,
    Related as Related,
    Severity as Severity,
)
from podfit.model.reporting.results import Result as Result, Undecided as Undecided
from podfit.model.reporting.wording import (
    counted as counted,
    did_you_mean as did_you_mean,
    is_slip as is_slip,
    listed as listed,
    near_misses as near_misses,
    nearest as nearest,
)
from podfit.model.verdict import NO as NO, UNKNOWN as UNKNOWN, YES as YES, Unknown as Unknown, Verdict as Verdict
from podfit.model.workloads import RollingUpdate as RollingUpdate, Workload as Workload
from podfit.placement.admission import quotas as quotas
from podfit.placement.admission.mutation import (
    BUILT_IN_PRIORITIES as BUILT_IN_PRIORITIES,
    device_tolerations as device_tolerations,
)
from podfit.placement.admission.platforms import likely_rejections as likely_rejections
from podfit.placement.admission.rejection import Rejection as Rejection
from podfit.placement.autoscaling.launches import launch_limits as launch_limits
from podfit.placement.capacity import affinity_groups as affinity_groups
from podfit.placement.capacity.count import Count as Count
from podfit.placement.capacity.flow import Cut as Cut, contenders as contenders, cuts as cuts
from podfit.placement.capacity.fragmentation import Fragmentation as Fragmentation
from podfit.placement.capacity.packing import Overflow as Overflow, Packing as Packing
from podfit.placement.capacity.repulsions import DomainsTaken as DomainsTaken, Repulsions as Repulsions
from podfit.model.objects import ResourceMutator as ResourceMutator
from podfit.simulation import stalled_upgrade as stalled_upgrade
from podfit.placement.disruption.replacement import replacement as replacement
from podfit.placement.pending import PendingPod as PendingPod, pending_pods as pending_pods
from podfit.model.pools import AutoscalerFlag as AutoscalerFlag
from podfit.placement.candidates import cluster_of as cluster_of
from podfit.placement.change import Change as Change, known_pools as known_pools
from podfit.placement.disruption.budgets import BudgetStatus as BudgetStatus
from podfit.placement.disruption.drain import Drain as Drain, worst_drain as worst_drain
from podfit.placement.disruption.pressure import (
    SYSTEM_CRITICAL as SYSTEM_CRITICAL,
    can_preempt as can_preempt,
    is_placeholder as is_placeholder,
)
from podfit.placement.disruption.rollout import stall as stall
from podfit.placement.explain.blockers import (
    Blocker as Blocker,
    describe_label as describe_label,
    label_ref as label_ref,
)
from podfit.placement.explain.doubts import (
    ESTIMATE as ESTIMATE,
    ORDER as ORDER,
    count_doubts as count_doubts,
    mixing_doubts as mixing_doubts,
    platform_doubts as platform_doubts,
    pool_doubts as pool_doubts,
    values_doubts as values_doubts,
)
from podfit.placement.explain.evidence import (
    Shortage as Shortage,
    refusal_lines as refusal_lines,
    refusal_places as refusal_places,
    refusals as refusals,
    shortage as shortage,
    shortened as shortened,
    size_ref as size_ref,
)
from podfit.placement.filters.node_affinity import Clause as Clause, clauses_of as clauses_of, to_blame as to_blame
from podfit.placement.filters.pinning import names_a_pool as names_a_pool, pin as pin
from podfit.placement.filters.placements import Placement as Placement
from podfit.placement.filters.reach import Fit as Fit, Reach as Reach
from podfit.placement.filters.taint_toleration import untolerated as untolerated
from podfit.placement.filters.volumes import Attachment as Attachment
from podfit.placement.graph import Graph as Graph
from podfit.placement.node_sets import NodeSet as NodeSet
from podfit.placement.overlays import same_namespace as same_namespace
from podfit.placement.pairing import objects_of as objects_of
from podfit.simulation import failed_drills as failed_drills
from podfit.simulation.autoscaling.autoscaler import ClusterAutoscaler as ClusterAutoscaler
from podfit.simulation.autoscaling.spill import spill_order as spill_order
from podfit.sources.text.labels import Selection as Selection, names_in as names_in, selection_in as selection_in
from podfit.sources.text.spellings import Aspect as Aspect
from podfit.sources.text.statements import Statement as Statement
from podfit.readers.platforms.tables import nearest_type as nearest_type

ERROR, WARNING, NOTE, OFF = Severity.ERROR, Severity.WARNING, Severity.NOTE, Severity.OFF
