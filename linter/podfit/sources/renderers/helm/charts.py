"""Renders a release with helm, or reads its values where its chart was not found."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from podfit.model.doubts import Doubt, Remedy, other_values, unread_input
from podfit.model.location import KeyPath, Ref
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources import sniffing
from podfit.sources.documents import Document
from podfit.sources.files import disk
from podfit.sources.remote.addresses import Address
from podfit.sources.renderers import outputs
from podfit.sources.renderers.faults import unparsable
from podfit.sources.renderers.helm import capabilities
from podfit.sources.renderers.helm.assembly import Chart, assemble, own_files
from podfit.sources.renderers.helm.blocks import blocks_in, misplaced
from podfit.sources.renderers.helm.chart_files import ChartFiles, read_chart
from podfit.sources.renderers.helm.failures import finding_for, has_unknown_values
from podfit.sources.renderers.helm.finding_charts import chart_name, release_chart
from podfit.sources.renderers.helm.guessing.from_values import FromValues, is_placed_by_patches
from podfit.sources.renderers.helm.ignored import ValuesAudit, without_blocks
from podfit.sources.renderers.helm.post_rendering import post_render
from podfit.sources.renderers.helm.setters import setter
from podfit.sources.renderers.helm.templates import TemplateOrigin
from podfit.sources.renderers.helm.values import derived, merged, merged_data, parse_values
from podfit.sources.renderers.jobs import Release, Rendered, in_namespace, unseen_source
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.process import INPUT, Command
from podfit.sources.renderers.shapes import as_yaml, at, descendants, list_at, text_at
from podfit.sources.renderers.tree import BuildError, RenderError, Tree
from podfit.sources.yaml.positions import YamlOrigin

_TEMPLATE = re.compile(r"[\w.-]+/((?:charts/[^/ ]+/)*templates/[^\s:()\"]+)")
_NO_ADDRESS = Remedy(
    "chart-without-address",
    "no checked file says where some charts come from",
    "Add the file that defines their repository to the paths, or put the pulled charts in `chartFolders`.",
)
_FLUX_CHART = ("chart", "spec", "chart")
_LOOKUP = re.compile(r'\{\{(?:(?!\}\}|/\*).)*\blookup +[("$.]', re.DOTALL)
_MOST_LEFT_OUT = 10
_VARIABLE = re.compile(r"\$\{[^{}]*\}|\{\{ *\.?[a-z][^{}]*\}\}")


def claims_of(tree: Tree, folder: str) -> set[str]:
    """The files of a local chart and of its local dependencies."""
    try:
        return assemble(tree, read_chart(tree, folder)).claims
    except RenderError:
        return own_files(tree, folder)


def render(tree: Tree, release: Release, unit: Unit) -> Rendered:
    rendered = Rendered(claims={*release.uses, *(claims_of(tree, release.path) if release.path else ())})
    pools = any(sniffing.mentions_pools(as_yaml(layer.data)) for layer in release.values)
    name, chart, defaults = chart_name(release), None, []
    try:
        _refuse_broken_yaml(tree, release)
        if files := release_chart(tree, release):
            chart = assemble(tree, files)
            name = text_at(files.metadata, "name")
            rendered.given = chart.files | chart.schema_files
            release, unit = _with_chart_values(tree, release, unit, files)
            defaults = [each for each in chart.defaults if each.prefix or not release.replaces_defaults]
            _render_chart(tree, release, unit, chart, defaults, rendered)
        else:
            what = f"release {release.name}: chart {release.source or release.chart_name or release.name}"
            rendered.skipped.append(_not_at_hand(tree, release, unit, what, release.source, pools=pools))
            rendered.documents += FromValues(release, unit, release.values).guessed(name)
            rendered.ignored += misplaced(merged(release.values), release.name) if release.values else ()
            rendered.used_blocks += _blocks_of(release, [each.at.path for each in rendered.ignored])
    except RenderError as error:
        file = tree.name(os.path.join(release.path, "Chart.yaml")) if disk.isdir(release.path) else ""
        pools = pools or bool(chart and chart.mentions_pools)
        if not file:
            error = RenderError(f"release {release.name}: {error}", remedy=error.remedy, finding=error.finding)
        rendered.fail(file or release.ref.origin.file, error, pools=pools, namespace=release.namespace)
        rendered.documents += FromValues(release, unit, [*defaults, *release.values]).guessed(name)
        rendered.used_blocks += _blocks_of(release)
    dependencies = [*chart.missing, *chart.foreign] if chart else []
    switches = merged_data([*chart.all_defaults, *release.values]) if chart and dependencies else {}
    off = [each.scope for each in dependencies if not each.is_on(switches)]
    rendered.add(FromValues(release, unit, [*defaults, *release.values]).spawned(off))
    return rendered


def _refuse_broken_yaml(tree: Tree, release: Release) -> None:
    own = (os.path.join(release.path, each) for each in ("Chart.yaml", "values.yaml") if disk.isdir(release.path))
    # Terraform's values may embed files of any format.
    for file in (*own, *(release.uses if release.kind != "helm_release" else ())):
        if problem := unparsable(tree, file):
            raise problem


def _not_at_hand(
    tree: Tree,
    release: Release,
    unit: Unit,
    what: str,
    address: Address | None,
    *,
    pools: bool = False,
) -> Doubt:
    store = tree.workspace.store
    state = store.why_missing(address) if address else "is not in this repository"
    rest = "a post-renderer changes where its pods go, so they are unchecked"
    reason = f"{state}; {rest if is_placed_by_patches(release) else 'only its values are checked'}"
    # Whether it may hold pools goes by its name, not by its repository's.
    skipped = unseen_source(release.ref, re.sub(r"\S+/(\S+).*", r"\1", what), reason, release.namespace, pools=pools)
    remedy = store.remedy(address) if address else _NO_ADDRESS
    return replace(skipped, reason=f"{what} {reason}", remedy=remedy, ref=_chart_line(release), subject=unit.name)


def _chart_line(release: Release) -> Ref:
    """It stands for all that a remote chart sets by itself. A place that is not written falls back to its parent."""
    deployer = release.deployer
    if deployer and deployer.kind == "HelmRelease":
        return release.ref.child("spec", *(["chartRef"] if at(deployer.data, "spec", "chartRef") else _FLUX_CHART))
    return release.ref.child("chart")


def _with_chart_values(tree: Tree, release: Release, unit: Unit, files: ChartFiles) -> tuple[Release, Unit]:
    """Reads the values files that lie inside a remote or packed chart, and notes what makes the result uncertain."""
    layers, doubt = [], _unresolved(release)
    for name in release.values_files:
        content = files.file(tree, name)
        if layer := content is not None and parse_values(content.decode(errors="replace"), release.ref):
            layers.append(derived(layer.data, _chart_line(release)))
        elif content is not None or not release.ignores_missing_values_files:
            doubt = doubt or f"The values file {name} of {release.name} cannot be read from its chart."
    return replace(release, values=(*layers, *release.values)), unit._replace(doubt=unit.doubt or other_values(doubt))


def _unresolved(release: Release) -> str:
    """A template may branch on a value that is still a variable."""
    values = (value for layer in release.values for _, value in descendants([layer.data]))
    variable = next((each for each in values if isinstance(each, Unknown) and _VARIABLE.fullmatch(each.text)), None)
    return f"The values of {release.name} hold {variable}, which is not known." if variable else ""


def _render_chart(
    tree: Tree, release: Release, unit: Unit, chart: Chart, defaults: Sequence[Layer], rendered: Rendered
) -> None:
    layers = [*defaults, *release.values]
    switches = merged_data([*chart.all_defaults, *release.values]) if chart.missing or chart.foreign else {}
    missing = [each for each in chart.missing if each.is_on(switches)]
    for each in missing:
        what = f"release {release.name}: dependency {each.address or each.name}"
        rendered.skipped.append(_not_at_hand(tree, release, unit, what, each.address))
    output, left_out = _output(tree, release, unit, chart, rendered, is_whole=not missing)
    values = merged(layers or [Layer({}, release.ref)])
    command = partial(_command, tree, chart=chart, left_out=left_out)
    documents = list(_documents(tree, release, unit, chart, values, output, command))
    audit = ValuesAudit(tree, release, chart, values, documents, command)
    # A template that is left out may be the one that reads a block.
    ignored = [] if left_out else audit.ignored
    rendered.ignored += () if left_out else audit.findings()
    rendered.used_blocks += _blocks_of(release, ignored)
    if release.post_renderers:
        hooks = [] if release.patches_hooks else [each for each in documents if _is_hook(each)]
        documents = post_render(tree, release.post_renderers, [each for each in documents if each not in hooks], unit)
        documents += hooks
    rendered.documents += (in_namespace(each, release.namespace) for each in documents)
    from_values = FromValues(release, unit, [without_blocks(values, ignored)])
    for each in missing:
        rendered.ignored += misplaced(values, release.name, each.scope)
        rendered.documents += from_values.guessed(each.name, each.scope)
    foreign = [(each.name, each.scope) for each in chart.foreign if each.is_on(switches)]
    for name, scope in foreign if chart.top.paths else [(text_at(chart.top.metadata, "name"), ())] * (not missing):
        rendered.documents += from_values.lost(name, scope, documents, lambda: chart.all_defaults)


def _output(
    tree: Tree, release: Release, unit: Unit, chart: Chart, rendered: Rendered, *, is_whole: bool
) -> tuple[list[outputs.Output], list[str]]:
    """A template that fails for want of something unknown, such as a password, is left out and listed."""
    may_lack_values = bool(unit.doubt) and not release.has_all_values
    checks_schema = not (release.skips_schema or may_lack_values or chart.missing or has_unknown_values(release))
    checks_schema &= bool(chart.schema_files)
    failed: dict[str, BuildError] = {}
    while True:
        try:
            command = _command(tree, release, chart, failed, checks_schema=checks_schema)
            output = outputs.manifests(tree, command, tree.cluster.variables, is_whole=bool(release.post_renderers))
            break
        except BuildError as error:
            # A template that was left out may have defined a helper.
            is_blameless = not is_whole or (failed and "no template" in error.said)
            finding = finding_for(tree, error, release, chart, _chart_line(release), may_lack_values=may_lack_values)
            if finding and not is_blameless:
                if finding.level is None:
                    error.finding = finding
                    raise
                rendered.unreadable.append(finding)
            if checks_schema and not _TEMPLATE.search(error.said):
                checks_schema = False
                reason = f"release {release.name}: its values do not match the chart's schema"
                rendered.skipped += [unread_input(release.ref.origin.file, reason)] if finding else []
                continue
            name = _template_to_leave_out(chart, error.said)
            if not name or name in failed or len(failed) == _MOST_LEFT_OUT:
                raise next(iter(failed.values()), error) from None
            failed[name] = error
    for name, cause in failed.items():
        text = chart.template_text(name)
        file = tree.name(chart.sources[name]) if name in chart.sources else release.ref.origin.file
        reason, pools = f"release {release.name}: {name} is left out, since {cause}", sniffing.mentions_pools(text)
        if pools or sniffing.mentions_workloads(text):
            rendered.fail(file, RenderError(reason), pools=pools, namespace=release.namespace)
        else:
            rendered.skipped.append(unread_input(file, reason))
    return output, list(failed)


def _blocks_of(release: Release, ignored: Sequence[KeyPath] = ()) -> Iterator[Ref]:
    """Another release may share the file, and have no use for them."""
    for layer in release.values:
        yield from (layer.ref.child(*path) for path in blocks_in(layer.data) if (*layer.prefix, *path) not in ignored)


def _template_to_leave_out(chart: Chart, message: str) -> str | None:
    """The innermost one that helm names, unless it is a helper, or a workload that the values alone can stand for."""
    named = [each for each in _TEMPLATE.findall(message) if each in chart.templates and "/_" not in each]
    is_better_guessed = (
        named and named[-1] not in chart.sources and sniffing.mentions_workloads(chart.template_text(named[-1]))
    )
    return named[-1] if named and not is_better_guessed else None


def _command(
    tree: Tree, release: Release, chart: Chart, left_out: Iterable[str], *, checks_schema: bool = False
) -> Command:
    # Emptied, not removed: another template may include it for a checksum.
    emptied = {chart.templates[name]: b"" for name in left_out}
    given = (
        capabilities.without_removed_apis(tree, release, chart)
        | emptied
        | (chart.schema_files if checks_schema else {})
    )
    files = {f"chart/{name}": content for name, content in given.items()}
    arguments = [f"--namespace={release.namespace or 'default'}"]
    arguments += ["--skip-tests"] * (not release.runs_tests) + ["--no-hooks"] * release.no_hooks
    arguments += capabilities.arguments(tree, release, chart)
    if release.replaces_defaults:
        files["chart/values.yaml"] = b""
    if release.values:
        files["values.yaml"] = as_yaml(merged_data(release.values)).encode()
        arguments.append(f"--values={INPUT}/values.yaml")
    # A name may hold a parameter that is still to be filled in, and helm takes only a DNS name.
    written = re.sub(r"[^a-z0-9.-]+", "-", (release.installed_as or release.name).lower())
    name = re.sub(r"[.-]*\.[.-]*", ".", written)[:53].strip(".-") or "release"
    return Command("helm", (*arguments, "--", name, f"{INPUT}/chart"), files)


def _documents(
    tree: Tree,
    release: Release,
    unit: Unit,
    chart: Chart,
    values: Layer,
    output: Sequence[outputs.Output],
    command: Callable[[Release], Command],
) -> Iterator[Document]:
    seen: Counter[tuple[str, str]] = Counter()
    for data, source in output:
        scope = tuple(re.findall(r"charts/([^/]+)/", source.partition("templates/")[0]))
        ordinal = seen[source, text_at(data, "kind")]
        seen[source, text_at(data, "kind")] += 1
        path = chart.sources.get(source)
        file = tree.name(path) if path else release.ref.origin.file
        template = chart.template_text(source)
        entry = None if path else _dependency_entry(tree, release, chart, scope) or _chart_line(release)
        trial = partial(setter, tree, release, chart, command, data, source)
        origin = TemplateOrigin(file, template, data, values, scope, ordinal, entry, source, trial)
        reason = f"{source} calls lookup, which finds nothing without a cluster." if _LOOKUP.search(template) else ""
        is_open = reason and not unit.doubt and sniffing.mentions_workloads(f"kind: {text_at(data, 'kind')}")
        yield Document(
            data, Ref(origin), unit._replace(doubt=other_values(reason)) if is_open else unit, from_chart=True
        )


def _dependency_entry(tree: Tree, release: Release, chart: Chart, scope: KeyPath) -> Ref | None:
    """Where a chart of the repository names the dependency."""
    file = os.path.join(release.path, "Chart.yaml")
    names = [text_at(each, "alias") or text_at(each, "name") for each in list_at(chart.top.metadata, "dependencies")]
    if not (scope and scope[0] in names and disk.isdir(release.path)):
        return None
    return Ref(YamlOrigin(tree.name(file), tree.text(file))).child("dependencies", names.index(str(scope[0])))


def _is_hook(document: Document) -> bool:
    return bool(at(document.data, "metadata", "annotations", "helm.sh/hook"))
