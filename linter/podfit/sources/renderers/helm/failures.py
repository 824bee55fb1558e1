"""Tells a chart that refuses its values from one that fails only for want of a cluster, or of unknown values."""

import re
from collections.abc import Iterator
from dataclasses import replace

from podfit.model.doubts import Doubt
from podfit.model.location import Ref, ref_at
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.verdict import Unknown
from podfit.sources.renderers import go_templates
from podfit.sources.renderers.faults import line_of
from podfit.sources.renderers.helm.assembly import Chart
from podfit.sources.renderers.helm.schemas import REFUSAL
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.shapes import as_yaml, descendants
from podfit.sources.renderers.tree import BuildError, Tree

_PLACE = re.compile(r"(?<![\w/.-])[\w.-]+/((?:charts/[^/ ]+/)*templates/[^\s:()\"]+)(?::(\d+))?")
_WHATEVER_THE_VALUES = re.compile(r"parse error (?:at|in) \((?!.*function \S+ not defined)|no template \S+ associated")
_ASKS_THE_CLUSTER = re.compile(r"\blookup\b|\.Capabilities\b|\.Release\.(?:Is|Revision)")
_NAME = re.compile(r'\$\w+|(?:include|template) +("[^"]+")')
_ASSIGNED = re.compile(r"(\$\w+)(?=(?: *, *\$\w+)? *:?=)|\b(?:set|\w*[mM]erge\w*) +(\$\w+)")


def has_unknown_values(release: Release) -> bool:
    """`{{ }}` is for the chart's `tpl`, and Flux and Argo CD leave a container's `$(NAME)` as it is."""
    values = (value for layer in release.values for _, value in descendants([layer.data]))
    return any(
        re.search(r"\$\{|\$\(file\)|\{\{ *\.?[a-z]\w* *\}\}", str(value))
        or (isinstance(value, Unknown) and not release.deployer and "{{" not in value.text)
        for value in values
        if isinstance(value, str | Unknown)
    )


def finding_for(
    tree: Tree, error: BuildError, release: Release, chart: Chart, chart_line: Ref, *, may_lack_values: bool
) -> Finding | None:
    """It has no `level` of its own if the repository is surely at fault. Else a change that brings it on is."""
    said = str(error).removeprefix("helm failed: ")
    places = [(name, int(line or 0)) for name, line in _PLACE.findall(error.said) if name in chart.templates]
    if not (places or REFUSAL in error.said):
        return None
    name, line = next((each for each in reversed(places) if each[1] > 1), places[-1] if places else ("schema", 0))
    path = chart.sources.get(name)
    finding = Finding(
        f"The release {release.name} does not render: {said}",
        line_of(tree, path, line or 1) if path else ref_at(chart_line.span()),
        label="the build stops here",
        advice="Mend the chart or its values: until then, the release cannot be installed or upgraded.",
        key="" if path else f"{release.name} {name}",
    )
    is_own = bool(path) and not chart.missing
    if _WHATEVER_THE_VALUES.search(said):
        if is_own:
            return finding
    elif may_lack_values or any(_may_need_a_cluster(release, chart, *each) for each in places):
        return None
    elif "not defined" in said:
        return replace(finding, doubts=(Doubt("unresolved", "Another version of helm may have this function."),))
    elif is_own and release.deployer:
        return finding
    elif has_unknown_values(release):
        return None
    evidence = ("podfit renders with no cluster, and with only the values that are in the repository",)
    return replace(finding, level=Severity.WARNING, level_if_caused=Severity.ERROR, evidence=evidence)


def _may_need_a_cluster(release: Release, chart: Chart, template: str, line: int) -> bool:
    """Whether a cluster's answers could change what a line does. Line 0 is any."""
    asking = {"tpl"} if any(_ASKS_THE_CLUSTER.search(as_yaml(each.data)) for each in release.values) else set[str]()
    known = -1
    while known < len(asking):
        known = len(asking)
        asking.update(helper for name in chart.templates for helper, _ in _asking(chart.template_text(name), asking))
    return any(not line or line in lines for _, lines in _asking(chart.template_text(template), asking))


def _asking(template: str, helpers: set[str]) -> Iterator[tuple[str, range]]:
    """The helper and the lines of each action that asks the cluster, uses an answer, or runs only on one.

    `helpers` are those that are known to do so, by their quoted names.
    """
    variables, blocks, helper = set[str](), [False], ""
    for action, lines in go_templates.actions_with_lines(template):
        word, *rest = action.strip("{}- \t\n").split() or [""]
        if word.startswith("/*"):
            continue
        if word == "end":
            blocks = blocks[:-1] or blocks
            continue
        if word == "define" and rest:
            variables, helper = set(), rest[0]
        used = {match[1] or match[0] for match in _NAME.finditer(action)} | set(re.findall(r"\btpl\b", action))
        asks = any(blocks) or bool(_ASKS_THE_CLUSTER.search(action) or used & variables or used & helpers)
        if word in ("if", "with", "range", "define", "block"):
            blocks.append(asks)
        elif word == "else":
            blocks[-1] = asks
        if asks:
            variables.update(match[1] or match[2] for match in _ASSIGNED.finditer(action))
            yield helper, lines
