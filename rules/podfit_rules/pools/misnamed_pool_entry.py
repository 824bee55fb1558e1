from collections.abc import Iterator

from podfit.api import WARNING, Finding, Graph, Related, Rule, describe, did_you_mean
from podfit_rules.helpers.examples import documents, node_pool

TEXT = describe(
    "misnamed-pool-entry",
    WARNING,
    "An entry under `pools:` repeats the name of a pool that a file defines, or amends a pool that none does.",
    """
    `name:` always makes a pool of its own. Beside a pool of the same name it is a second one, without the first's
    taints and limits, so workloads that can land nowhere pass. `amends:` adds zones, labels or allocatable to the pool
    that the file defines, and does nothing if there is none.
    """,
    documents(node_pool("general"), config="pools:\n  - {name: general, zones: [eu-west-1a, eu-west-1b]}"),
    ("{name: general, zones", "{amends: general, zones"),
)


def check(graph: Graph) -> Iterator[Finding]:
    settings = graph.cluster.settings
    defined = [pool for pool in graph.pools if not pool.is_configured]
    for entry in settings.pools:
        name, target = entry.data.get("name"), entry.data.get("amends")
        if namesake := next((pool for pool in defined if pool.is_called(name)), None):
            yield Finding(
                f"The configuration makes a second pool {name}, beside the one in {namesake.ref.origin.file}",
                entry.ref.child("name"),
                label="has none of the other's taints or limits",
                related=(Related(namesake.ref, "already defined here"),),
                advice=f"To add facts to that pool, write `amends: {name}`. Otherwise give this one another name.",
                key=str(name),
            )
        elif target and not settings.in_part and not any(pool.is_called(target) for pool in graph.pools):
            guess = did_you_mean(str(target), [pool.meta.name for pool in defined])
            yield Finding(
                f"The configuration amends {target}, but no pool has that name{guess}",
                entry.ref.child("amends"),
                advice="`podfit pools` lists the names.",
                key=str(target),
            )


RULE = Rule(TEXT, check)
