"""Finds a chart without the network: in the repository, the configured `chartFolders`, or in the store."""

import os
import posixpath
from contextlib import suppress
from pathlib import Path

from podfit.sources.files import disk
from podfit.sources.remote.addresses import Address, ChartAddress
from podfit.sources.remote.versions import is_exact, newest
from podfit.sources.renderers.helm.chart_files import ChartFiles, read_chart
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.shapes import text_at, written_at
from podfit.sources.renderers.tree import RenderError, Tree


def release_chart(tree: Tree, release: Release) -> ChartFiles | None:
    """None if it was not found. Raises `RenderError`."""
    if release.path:
        return read_chart(tree, release.path)
    return find_chart(tree, release.source, chart_name(release), release.chart_version)


def chart_name(release: Release) -> str:
    return release.source.name if isinstance(release.source, ChartAddress) else posixpath.basename(release.chart_name)


def find_chart(tree: Tree, address: Address | None, name: str, version: str) -> ChartFiles | None:
    """Raises `RenderError`."""
    if address is None or (isinstance(address, ChartAddress) and not address.digest):
        pulled, version = _pulled(tree, name), address.version if address else version
        if taken := newest(pulled, version):
            tree.workspace.store.chosen |= {address: taken} if address and not is_exact(version) else {}
            return pulled[taken]
    if address is None:
        return None
    fetched = tree.workspace.store.find(address)
    if fetched and not (disk.isfile(fetched.path) or tree.is_chart(fetched.path)):
        raise RenderError(f"there is no chart at {address}")
    return read_chart(tree, fetched.path, fetched.folder) if fetched else None


def _pulled(tree: Tree, name: str) -> dict[str, ChartFiles]:
    """By version. `helm pull` gives an archive or folder the chart's name."""
    found: dict[str, ChartFiles] = {}
    for folder, path in tree.once("chart folders", lambda: _candidates(tree)):
        if name and name in os.path.basename(path):
            with suppress(RenderError):
                chart = read_chart(tree, path, folder)
                found |= (
                    {written_at(chart.metadata, "version"): chart} if text_at(chart.metadata, "name") == name else {}
                )
    return found


def _candidates(tree: Tree) -> list[tuple[str, str]]:
    patterns = ("*.tgz", "*/*.tgz", "Chart.yaml", "*/Chart.yaml", "*/*/Chart.yaml")
    return [
        (str(folder), str(path.parent if path.name == "Chart.yaml" else path))
        for folder in map(Path, tree.cluster.chart_folders)
        for pattern in patterns
        for path in map(folder.joinpath, disk.glob(folder, pattern))
    ]
