"""Finds a remote chart without the network: in the configured `chartFolders`, or in the store."""

import os
from contextlib import suppress
from pathlib import Path

from podfit.sources.remote.addresses import ChartAddress, GitAddress
from podfit.sources.remote.versions import is_exact, newest
from podfit.sources.renderers.helm.chart_files import ChartFiles, read_chart
from podfit.sources.renderers.shapes import text_at, written_at
from podfit.sources.renderers.tree import RenderError, Tree


def find_chart(tree: Tree, address: ChartAddress | GitAddress | None, name: str) -> ChartFiles | None:
    """Without an address, the version is not known either. Raises `RenderError`."""
    if isinstance(address, ChartAddress) and (address.version or not address.digest):
        pulled = _pulled(tree, address.name)
        if version := newest(pulled, address.version):
            tree.workspace.store.chosen |= {} if is_exact(address.version) else {address: version}
            return pulled[version]
    if address is None:
        pulled = _pulled(tree, name)
        return next(iter(pulled.values())) if len(pulled) == 1 else None
    fetched = tree.workspace.store.find(address)
    if fetched and not (os.path.isfile(fetched.path) or tree.is_chart(fetched.path)):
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
        for path in sorted(folder.glob(pattern))
    ]
