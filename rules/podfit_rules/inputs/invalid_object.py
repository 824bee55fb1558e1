from podfit.api import ERROR, Rule, describe
from podfit_rules.helpers.examples import documents, node, workload

TEXT = describe(
    "invalid-object",
    ERROR,
    "The API server, or the pool's own tool, would reject a scheduling field.",
    """
    A wrong type, operator, effect, quantity or label, a misspelt or mis-indented key, or a field that does not exist,
    such as `requiredDuringSchedulingRequiredDuringExecution`. Values are read as kubectl reads them, so an unquoted
    `true` or `1.20` is not a string. Also a misspelt `apiVersion`, `kind` or `spec`, and an API version that the
    cluster's Kubernetes no longer serves.

    These are warnings: a removed API version where no file states the cluster's version; a stray field in a chart, or
    one that a newer Kubernetes may have; and memory such as `256m`, which is a quarter of a byte.

    Only the fields that bear on scheduling are checked: this is no substitute for a schema validator. A workload that
    is invalid is not judged for placement until it is mended.
    """,
    documents(node("node-1"), workload("web", "tolerations: [{key: spot, value: true, effect: NoSchedule}]")),
    ("value: true", 'value: "true"'),
    about="form",
)

RULE = Rule(TEXT, lambda graph: graph.cluster.invalid)
