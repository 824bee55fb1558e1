"""The former names of what has been renamed. Released rule packs import them, so they stay."""

from podfit.model.objects import PodDisruptionBudget, UnknownResource
from podfit.placement.capacity import affinity_groups
from podfit.placement.capacity.fragmentation import Fragmentation
from podfit.placement.node_sets import NodeSet

Budget = PodDisruptionBudget
Foreign = UnknownResource
Leftovers = Fragmentation
Site = NodeSet
company = affinity_groups
