"""`graph --format dot`, for Graphviz."""

from collections.abc import Iterator

from podfit.engine.project import Project
from podfit.report.graph.diagram import COLOURS, INK, Box, Diagram, Style, diagrams_of

# Graphviz expands entities and backslash sequences in a label. `##[` is a command to a CI runner.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "#": "&#35;"})
_SHAPES: dict[Style, str] = {
    "workload": 'style="filled,rounded"',
    "unsure": 'style="filled,rounded,dashed"',
    "stranded": 'style="filled,rounded", penwidth=3',
    "pool": "style=filled, shape=box3d",
}


def render(project: Project) -> str:
    lines = [
        "digraph placement {",
        "  graph [rankdir=LR, newrank=true, ranksep=1.6, nodesep=0.18, fontname=Helvetica, fontsize=12, pad=0.2];",
        f'  node [shape=box, fontname=Helvetica, fontsize=11, fontcolor="{INK}", margin="0.18,0.08"];',
        f'  edge [color="{COLOURS["workload"].border}", arrowsize=0.7, tailport=e];',
        *(line for diagram in diagrams_of(project) for line in _cluster(diagram)),
        "}",
    ]
    return "\n".join(lines) + "\n"


def _cluster(diagram: Diagram) -> Iterator[str]:
    yield f"  subgraph cluster_{diagram.id} {{"
    yield f'    graph [label={_label(diagram.title)}, labeljust=l, style=rounded, color="#c9cfda", margin=16];'
    # Two columns, even for boxes that have no arrow.
    for rank, is_pool in (("same", False), ("sink", True)):
        yield f"    {{ rank={rank};"
        yield from (f"      {_node(box)}" for box in diagram.boxes if (box.style == "pool") is is_pool)
        yield "    }"
    for arrow in diagram.arrows:
        unsure = "" if arrow.sure else f' [style=dashed, color="{COLOURS["unsure"].border}"]'
        yield f"    {arrow.workload} -> {arrow.pool}{unsure};"
    yield "  }"


def _node(box: Box) -> str:
    fill, border = COLOURS[box.style]
    return f'{box.id} [label={_label(*box.lines)}, {_SHAPES[box.style]}, fillcolor="{fill}", color="{border}"];'


def _label(*lines: str) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
