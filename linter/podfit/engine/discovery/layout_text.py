"""A proposed layout as the text of `.podfit.yaml`."""

import json
import re

from podfit.engine.discovery.layout import Layout
from podfit.sources.yaml.scalars import resolve

_PLAIN = re.compile(r"[A-Za-z0-9_.][A-Za-z0-9_./-]*")


def config_text(layout: Layout) -> str:
    lines = [
        "# Proposed by `podfit init`. Each cluster is checked on its own, with the paths listed for it.",
        "clusters:",
    ]
    for cluster in layout.clusters:
        note = "" if cluster.has_pools else "  # no node pools found: add their path, or describe them under `pools`"
        lines += [f"  {_scalar(cluster.name)}:{note}", "    paths:"]
        lines += [f"      - {_scalar(path)}" for path in cluster.paths]
        if cluster.var_files:
            lines.append(f"    varFiles: [{', '.join(map(_scalar, cluster.var_files))}]")
        if cluster.helm_values:
            lines.append("    helmValues:")
        for chart in dict(cluster.helm_values):
            files = ", ".join(_scalar(file) for owner, file in cluster.helm_values if owner == chart)
            lines.append(f"      {_scalar(chart)}: [{files}]")
    if layout.unassigned:
        lines += ["", "# These hold workloads or pools too. Add each to the clusters that it deploys to:"]
        lines += [f"#   - {_scalar(path)}" for path in layout.unassigned]
    return "\n".join(lines) + "\n"


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text) and resolve(text) == text:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())
