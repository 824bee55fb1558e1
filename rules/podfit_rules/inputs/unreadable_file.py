from collections.abc import Iterator
from dataclasses import replace

from podfit.api import ERROR, WARNING, Diff, Finding, Rule, describe

TEXT = describe(
    "unreadable-file",
    ERROR,
    "A file that looks like a manifest or a pool definition cannot be read.",
    """
    It does not parse, it is a dump that was cut off, it lacks a `---` between two objects, or it passes one of podfit's
    limits on size, nesting or aliases. The other files, and the other documents of the same file, are still checked.
    If it may define pools, the inventory is partial; otherwise podfit withholds only its claims that something is
    absent.

    An overlay or a release is reported too if a fault in the repository keeps it from building: a missing file, a patch
    with no target, a broken template, values that the chart refuses. Where only the real install could prove the last,
    it is a warning, and an error if a change brings it about. A missing renderer, a remote base, a chart that lacks
    values or a cluster, other templates and YAML that is no manifest are listed under coverage instead. Under
    `--base` it is a warning if such YAML, Helm values for one, has scheduling settings and stops parsing.
    """,
    "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n labels: {team: shop}\n",
    ("\n labels", "\n  labels"),
    about="files",
)


def account(diff: Diff) -> Iterator[tuple[str, Finding]]:
    reported = {file for file, _ in diff.reported_lines}
    for finding in diff.broken:
        if (file := finding.at.span().file) not in reported:
            yield diff.cluster_of(file), replace(finding, level=WARNING, key=file)


RULE = Rule(TEXT, lambda graph: graph.cluster.unreadable, account=account)
