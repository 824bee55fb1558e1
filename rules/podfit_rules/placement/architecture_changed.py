from podfit.api import WARNING, Rule, describe

TEXT = describe(
    "architecture-changed",
    WARNING,
    "A change moves all that a workload can reach to another CPU architecture, and the workload states none.",
    """
    The scheduler does not look at images. If one is not built for the new architecture, the pod is placed and then
    crashes with `exec format error`. Check the images, and select `kubernetes.io/arch` to say where they run.

    It is reported only under `--base`, since it takes both sides of a change to see it.
    """,
)

RULE = Rule(TEXT)
