"""`graph --format mermaid`, which GitHub and GitLab draw in a `mermaid` code block."""

import re
from collections.abc import Iterator

from podfit.engine.project import Project
from podfit.report.graph.diagram import COLOURS, INK, Diagram, Style, diagrams_of

# A label is read as Markdown and as HTML, and `direction LR` is a statement even inside one. So all but plain names
# become entity codes, as does what would start a list or a link.
_SPECIAL = re.compile(r"[^A-Za-z0-9 ./,()=-]|^[ =-]|(?<=\d)[.)](?= |$)|(?<=www)\.|(?<=direction) ", re.IGNORECASE)
_BORDERS: dict[Style, str] = {"unsure": ",stroke-dasharray:5 4", "stranded": ",stroke-width:4px"}


def render(project: Project) -> str:
    diagrams = diagrams_of(project)
    lines = ["flowchart LR", *(line for diagram in diagrams for line in _cluster(diagram))]
    for style, (fill, border) in COLOURS.items():
        if ids := [box.id for diagram in diagrams for box in diagram.boxes if box.style == style]:
            lines.append(f"  classDef {style} fill:{fill},stroke:{border},color:{INK}{_BORDERS.get(style, '')}")
            lines.append(f"  class {','.join(ids)} {style}")
    return "\n".join(lines) + "\n"


def _cluster(diagram: Diagram) -> Iterator[str]:
    yield f"  subgraph {diagram.id}[{_label(diagram.title)}]"
    yield "    direction LR"
    for box in diagram.boxes:
        yield f"    {box.id}[[{_label(*box.lines)}]]" if box.style == "pool" else f"    {box.id}({_label(*box.lines)})"
    for arrow in diagram.arrows:
        yield f"    {arrow.workload} {'-->' if arrow.sure else '-.->'} {arrow.pool}"
    yield from _columns(diagram)
    yield "  end"
    yield f"  style {diagram.id} fill:none,stroke:#9aa3b2"


def _columns(diagram: Diagram) -> Iterator[str]:
    """Unseen links move boxes without arrows to the outside, or an arrow passing behind would seem to be theirs."""
    linked = {end for arrow in diagram.arrows for end in (arrow.workload, arrow.pool)}
    for box in diagram.boxes if diagram.arrows else ():
        if box.id not in linked:
            first = diagram.arrows[0]
            yield f"    {first.pool} ~~~ {box.id}" if box.style == "pool" else f"    {box.id} ~~~ {first.workload}"


def _label(*lines: str) -> str:
    # Mermaid breaks the line at a backslash before an `n`, even as an entity code. A word joiner parts them unseen.
    lines = tuple(line.replace("\\n", "\\\u2060n") for line in lines)
    return '"' + "<br>".join(_SPECIAL.sub(lambda match: f"#{ord(match[0])};", line) for line in lines) + '"'
