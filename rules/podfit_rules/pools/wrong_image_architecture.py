from collections.abc import Iterator

from podfit.api import ERROR, WARNING, Finding, Graph, Related, Rule, describe, keys, listed

TEXT = describe(
    "wrong-image-architecture",
    ERROR,
    "A node group has a machine type whose architecture its image does not run.",
    """
    A group has one image for all of its types. EKS refuses a managed group whose `amiType` does not suit them, and in a
    self-managed group such a machine never launches. The usual cause is a move to Graviton types that leaves the
    default image, which is for x86.

    It is a warning if the image runs on some of the group's types.
    """,
    """
    apiVersion: eks.services.k8s.aws/v1alpha1
    kind: Nodegroup
    metadata: {name: general}
    spec:
      amiType: AL2023_x86_64_STANDARD
      instanceTypes: [m7g.large]
    """,
    ("x86_64", "ARM_64"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for pool in graph.pools:
        if pool.image_arch is None:
            continue
        image = pool.image_arch.values
        unfit = [item for item in pool.machines.types if (arch := item.labels.get(keys.ARCH)) and arch not in image]
        if unfit:
            names, needed = listed((machine.name for machine in unfit), 3), unfit[0].labels[keys.ARCH]
            yield Finding(
                f"{pool.meta} has an image for {image}, which does not run on {names} ({needed})",
                pool.machines_ref,
                pool.meta,
                label=needed,
                related=(Related(pool.image_arch.ref, f"the image is for {image}"),),
                advice=f"Use an image for {needed}, with types of that architecture alone.",
                level=WARNING if len(unfit) < len(pool.machines.types) else None,
            )


RULE = Rule(TEXT, check)
