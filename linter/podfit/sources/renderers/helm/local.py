"""The releases of a chart in the repository that nothing there deploys."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from podfit.model.doubts import other_values
from podfit.model.location import Ref
from podfit.model.settings import UsageError
from podfit.sources.files.walk import is_within
from podfit.sources.renderers.helm.values import values_file
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at
from podfit.sources.renderers.tree import Tree
from podfit.sources.yaml.positions import YamlOrigin

_FOLDERS = r"values|configs?|envs?|environments?|overrides|stages|clusters"
_ENVIRONMENT = re.compile(
    rf"(?:(?:{_FOLDERS})/)?(?:values[-._]([^/]+)|([^/]+)[-._]values)\.ya?ml"
    rf"|(?:{_FOLDERS})/(?:([^/]+)/values|([^/]+))\.ya?ml"
)
_SHARED = ("values", "common", "base", "shared", "global", "default", "defaults")
_NO_ENVIRONMENT = re.compile(r"(?:^|[-._])(?:examples?|samples?|templates?|schema|lint|secrets?|enc|sops)(?:$|[-._])")


def environment_files(tree: Tree, chart: str) -> dict[str, tuple[str, ...]]:
    """The values files of each environment, by its name, in the order in which they apply. Paths are absolute.

    They lie in the chart's folder, or beside it if their keys are the chart's.
    """
    found: dict[str, list[str]] = {}
    parent = os.path.dirname(chart)
    for folder in (chart, *([parent] if tree.resolve(parent) and not tree.is_chart(parent) else ())):
        for name, file in _named_files(tree, folder):
            if _are_values_of(tree, file, chart, is_inside=folder == chart):
                found.setdefault(name, []).append(file)
    names = [name for name in _SHARED if not any(_calls_itself(tree, file, name) for file in found.get(name, ()))]
    shared = [file for name in names for file in found.pop(name, ())]
    return {name: (*shared, *files) for name, files in sorted(found.items())}


def _calls_itself(tree: Tree, file: str, name: str) -> bool:
    """As with `environment: base`: then that is an environment, and not what all of them share."""
    values = values_file(tree, file)
    return name != "default" and name in mapping_at(values and values.data).values()


def _named_files(tree: Tree, folder: str) -> list[tuple[str, str]]:
    def find() -> list[tuple[str, str]]:
        matches = ((_ENVIRONMENT.fullmatch(file[len(folder) + 1 :].replace(os.sep, "/")), file) for file in files)
        named = ((next(filter(None, match.groups())), file) for match, file in matches if match)
        return [(name, file) for name, file in named if not _NO_ENVIRONMENT.search(name)]

    files = tree.files_under(folder)
    return tree.once(("environment files", folder), find)


def _are_values_of(tree: Tree, file: str, chart: str, *, is_inside: bool) -> bool:
    values = values_file(tree, file)
    keys = set(mapping_at(values and values.data))
    if not keys or "sops" in keys or {"apiVersion", "kind"} <= keys or tree.is_chart(os.path.dirname(file)) > is_inside:
        return False
    # A chart's own `config/` may hold its program's settings, and a folder beside it another chart's values.
    if is_inside and "values" in file[len(chart) :]:
        return True
    return 2 * len(keys & tree.once(("keys", chart), lambda: _known_keys(tree, chart))) > len(keys)


def _known_keys(tree: Tree, chart: str) -> set[str]:
    defaults, described = (values_file(tree, os.path.join(chart, name)) for name in ("values.yaml", "Chart.yaml"))
    dependencies = list_at(described and described.data, "dependencies")
    templates = (tree.plain.read(file).text for file in tree.files_under(os.path.join(chart, "templates")))
    return {
        *mapping_at(defaults and defaults.data),
        *(text_at(each, "alias") or text_at(each, "name") for each in dependencies),
        *(key for text in templates for key in re.findall(r"\.Values\.(\w+)", text)),
        "global",
    }


def guessed_releases(tree: Tree, chart: str) -> list[Release]:
    """One for each environment, as alternatives, unless one has the cluster's name. With none, the chart's defaults."""
    if any(is_within(chart, str(folder)) for folder in tree.cluster.chart_folders):
        return []
    environments = environment_files(tree, chart)
    if tree.cluster.paths and tree.cluster.name in environments:
        environments = {tree.cluster.name: environments[tree.cluster.name]}
    releases = []
    for environment, files in environments.items() or [("", ())]:
        values = f"{tree.name(files[-1])}, which is a guess" if files else "its defaults"
        reason = f"{tree.name(chart)} was rendered with {values}; name its values files in .podfit.yaml."
        if release := release_of(tree, chart, files):
            releases.append(replace(release, doubt=other_values(reason), variant=environment))
    return releases


def release_of(tree: Tree, chart: str, files: Sequence[str]) -> Release | None:
    """None for a library chart. Raises `UsageError`."""
    described = values_file(tree, os.path.join(chart, "Chart.yaml"))
    if at(described and described.data, "type") == "library":
        return None
    layers = [values_file(tree, file) for file in files]
    if None in layers:
        raise UsageError(f"{tree.name(files[layers.index(None)])} cannot be read as values for a chart")
    return Release(
        name=text_at(described and described.data, "name") or os.path.basename(chart),
        ref=described.ref if described else Ref(YamlOrigin(f"{tree.name(chart)}/Chart.yaml", "")),
        path=chart,
        values=tuple(filter(None, layers)),
        uses=tuple(files),
    )
