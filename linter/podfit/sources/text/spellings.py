"""The one table of the spellings that bear on scheduling.

A pattern is tried on a value's whole path, in lower-case words. `nodeSelector: {lane: web}` in a Pod is
`/pod/spec/node selector/lane=web`, and `node_selector`, `NODE_SELECTOR` and `--node-selector` read the same.
"""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Aspect(Enum):
    """The value is what a message calls it."""

    SELECTOR = "node selector"
    TOLERATION = "toleration"
    SPREAD = "topology spread"
    AFFINITY = "affinity"
    STRATEGY = "update strategy"
    BUDGET = "disruption budget"
    REQUEST = "request"
    TAINT = "taint"
    LABEL = "node label"
    MACHINE = "machine type"
    SIZE = "pool size"

    @property
    def is_of_nodes(self) -> bool:
        return self in (Aspect.TAINT, Aspect.LABEL, Aspect.MACHINE, Aspect.SIZE)


class Spelling(NamedTuple):
    aspect: Aspect
    start: int
    """Where its key is in the path."""


_POOL = (
    r"(?:node ?(?:group|pool)|node config|agent pool|machine (?:deployment|pool|set)"
    r"|instance group|compute class|/provisioner/spec|/node(?=/metadata)"
    r"|(?:eks|gke|aks|lke|container|kubernetes|managed|k8s|kube) cluster(?! role| issuer))"
)
_IN_POOL = re.compile(_POOL)
_NEAR_NODES = re.compile(rf"{_POOL}|\b(?:eks|gke|aks|k8s|k3s|kube|kubernetes|karpenter|nodes?|workers?|clusters?)\b")
_OTHER_MACHINES = re.compile(
    r"\b(?:rds|db|database|aurora|sql|postgres|redis|cache|elasticache|open ?search|elasticsearch|kafka|msk|mq|emr|ecs"
    r"|redshift|dataproc|composer|bastion|vpn|nat|aws instance|compute instance|disk|volume|log|logs|connections?)\b"
)
_ANYWHERE = re.compile("")
_COUNT = r"(?:min|max|minimum|maximum|desired|initial)"

# The first row that matches counts. The last column must be found in the path too.
_ROWS: tuple[tuple[Aspect, str, re.Pattern[str]], ...] = (
    (Aspect.TOLERATION, r"tolerations?(?: \w+)?[/=]", _ANYWHERE),
    (Aspect.SPREAD, r"topology spread|/max skew=|/when unsatisfiable=", _ANYWHERE),
    (Aspect.AFFINITY, r"(?<!session )(?<!ip )affinity(?: preset)?[/=]|required during scheduling", _ANYWHERE),
    (Aspect.SELECTOR, r"node selectors?(?: terms)?[/=]", _ANYWHERE),
    (Aspect.TAINT, r"taints?[/=]|kubectl taint", _ANYWHERE),
    (Aspect.LABEL, r"(?:node|k8s|kubernetes) labels?[/=]|(?:kubectl|oc) label (?:\w+ )?nodes?\b", _ANYWHERE),
    (Aspect.LABEL, r"(?<!resource )(?<!match )labels[/=]", _IN_POOL),
    (Aspect.MACHINE, r"(?:machine|instance|node|server|vm|agents) (?:types?|size)(?:/[^=]*)?=", _NEAR_NODES),
    (
        Aspect.MACHINE,
        r"/requirements/|(?:flavor|shape|capacity type|spot|preemptible)(?: name)?=|/size=[a-z]",
        _IN_POOL,
    ),
    (Aspect.SIZE, rf"(?:{_COUNT} (?:node )?(?:size|count|capacity|nodes)|node count|num nodes)=", _NEAR_NODES),
    (Aspect.SIZE, rf"/(?:{_COUNT}|count|replicas|quantity|size)=\d|(?<!resources)/limits/", _IN_POOL),
    (Aspect.STRATEGY, r"/rolling update/|strategy(?:/type)?=(?:recreate|rolling update|on delete)$", _ANYWHERE),
    (Aspect.BUDGET, r"disruption budgets?[/=]|/pdb/|/min available=|/max unavailable=", _ANYWHERE),
    (Aspect.REQUEST, r"requests?/(?:cpu|memory|ephemeral storage)=|(?:requests|limits)/[^=]*gpu=", _ANYWHERE),
    (Aspect.REQUEST, r"(?:cpu|mem|memory)[ /](?:guarantee|requests?)=|requests? (?:cpu|memory)=", _ANYWHERE),
    (Aspect.REQUEST, r"(?<!limits)(?<!limit)(?<!allowed)/memory=[\d/]+ [gt]i$", _ANYWHERE),
)
_PATTERNS = [(aspect, re.compile(pattern), context) for aspect, pattern, context in _ROWS]
_NO_SETTING = re.compile(
    r"/(?:descriptions?|documentation|help|title|expr|query|validation|output \w+)[ /=]|/variable [^/]*/type[/=]"
    r"|/annotations/(?!.*(?:selector|tolerations))|^/(?!node/)[^/]*/(?:metadata/(?!annotations)|status/)"
    r"|/api version=|/kind="
)
CUE = re.compile(
    r"(?i)node.?(?:selector|label|group|pool|count|config)|tolerat|taint|affinity|topology.?spread|skew|rolling.?update"
    r"|recreate|disruption|pdb|(?:min|max)\w{0,3}.?(?:\w+.)?(?:available|size|count|capacity|nodes)|request|guarantee"
    r"|memory|gpu|(?:machine|instance|node|server|vm|agent).?(?:type|size|pool|deployment|set|group)"
    r"|label nodes?|num.nodes"
)
"""A text without it has none of the spellings, and need not be outlined."""
_WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z][a-z0-9]*|\d+|[./]")


@lru_cache(maxsize=8192)
def words_of(key: str) -> str:
    """`controller.nodeSelector` is `controller/node selector`."""
    return re.sub(" ?[./] ?", "/", " ".join(_WORD.findall(key[:200])).lower())


def spelling_in(path: str, file: str = "") -> Spelling | None:
    """The words of the `file` tell whose machines a bare `instance_type` may be."""
    if _NO_SETTING.search(path):
        return None
    for aspect, pattern, context in _PATTERNS:
        if (found := pattern.search(path)) and _has_context(context, path[: found.end()], file):
            return Spelling(aspect, found.end() - 1 if aspect is Aspect.REQUEST else found.start() + 1)
    return None


def _has_context(context: re.Pattern[str], path: str, file: str) -> bool:
    if context is _ANYWHERE or is_in_pool(path):
        return True
    whole = f"{file} {path}"
    return context is _NEAR_NODES and bool(context.search(whole)) and not _OTHER_MACHINES.search(whole)


def is_in_pool(path: str) -> bool:
    """Kafka and OpenSearch have node pools too, which are pods."""
    found = _IN_POOL.search(path)
    return found is not None and not _OTHER_MACHINES.search(path, 0, found.start())
