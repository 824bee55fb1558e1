from podfit.api import ERROR, Rule, describe, failed_drills
from podfit_rules.helpers.examples import LIMITS, documents, node, workload

TEXT = describe(
    "drill-failed",
    ERROR,
    "A failure that the configuration says must be survived no longer is.",
    """
    Each entry under `drills:` is run as `podfit simulate` would run its events. It fails if a workload under `survive`
    lacks a pod afterwards or a drain stalls; with `immediately`, if one of its pods must wait for a new node; and with
    `avoid`, if one runs on such a pool or capacity type. A drill that names a node, pool, zone or workload which the
    cluster lacks fails too, since it no longer tests anything.

    The result comes from one plausible packing. Where it rests on something unknown, a failure is a warning, and so
    is a success: the drill is undecided.
    """,
    documents(
        node("node-1", "topology.kubernetes.io/zone: a"),
        node("node-2", "topology.kubernetes.io/zone: b", spec="taints: [{key: reserved, effect: NoSchedule}]"),
        workload("web", container=LIMITS),
        config="drills:\n  - {name: zone-outage, events: {loseZone: a}, survive: [shop/web]}",
    ),
    ("[{key: reserved, effect: NoSchedule}]", "[]"),
)

RULE = Rule(TEXT, failed_drills)
