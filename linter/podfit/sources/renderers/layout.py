"""What part each file plays, as far as that shows before anything is rendered."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from podfit.sources.files.walk import is_within
from podfit.sources.files.workspace import STDIN
from podfit.sources.renderers.helm.assembly import is_part_of
from podfit.sources.renderers.jobs import Overlay
from podfit.sources.renderers.kustomize import closures
from podfit.sources.renderers.tree import Tree
from podfit.sources.survey import Survey, is_kustomization
from podfit.sources.unrendered import is_partial


def folders_above(file: str) -> Iterator[str]:
    while (folder := os.path.dirname(file)) != file:
        yield (file := folder)


class Layout:
    """Paths are absolute. A kustomization is given by its file, and a chart by its folder."""

    def __init__(self, tree: Tree, paths: Sequence[Path], found: Survey) -> None:
        self.tree, self.files = tree, found.files
        self.asked = {os.path.normpath(path) for path in paths} | {STDIN}
        around = [file for file in found.above if is_kustomization(tree.plain, file)]
        parts = [closures.read(tree, file) for file in found.kustomizations]
        self.kustomized = {os.path.dirname(file): file for file in found.kustomizations + around}
        self.patches = {
            patch: file for file in around + found.kustomizations for patch in closures.read(tree, file).patch_files
        }
        """Each patch file, with the kustomization that applies it."""
        self.inputs = {file for part in parts for file in (part.file, *part.inputs, *part.resources)}
        """The kustomizations, and the files that they name."""
        used = {folder for part in parts for folder in part.bases + part.components}
        self.buildable = [part.file for part in parts if not part.is_component]
        self.overlays = [file for file in self.buildable if os.path.dirname(file) not in used]
        charts_above = (os.path.dirname(file) for file in found.above if file.endswith("Chart.yaml"))
        self._chart_folders = {*found.charts, *charts_above}
        self.charts = sorted({chart for file in found.files if (chart := self.chart_of(file))})
        self.loose = [file for file in found.files if file not in self.inputs and not self.is_fragment(file)]

    def is_asked(self, path: Path) -> bool:
        return any(is_within(str(path), asked) for asked in self.asked)

    def chart_of(self, file: str) -> str | None:
        charts = (each for each in folders_above(file) if each in self._chart_folders and is_part_of(file, each))
        return next(charts, None) if self._chart_folders else None

    def is_fragment(self, file: str) -> bool:
        """It is a patch, or part of a chart."""
        return file in self.patches or self.chart_of(file) is not None

    def is_in_base(self, file: str) -> bool:
        return not {"base", "bases"}.isdisjoint(os.path.relpath(file, self.tree.root).split(os.sep))

    def kustomization_above(self, file: str) -> str | None:
        above = (self.kustomized.get(folder, file) for folder in folders_above(file))
        return next((each for each in above if each != file), None)

    def closure(self, kustomization: str) -> closures.Closure:
        return closures.closure_of(self.tree, Overlay(path=os.path.dirname(kustomization)))

    def is_unused_patch(self, file: str) -> bool:
        documents = self.tree.plain.load(file).documents
        if file == STDIN or not any(map(is_partial, documents)):
            return False
        is_called_one = "patch" in re.split(r"es\b|[^a-z]", os.sep.join(file.lower().split(os.sep)[-2:]))
        has_directive = any("$patch" in document.data for document in documents)
        if is_called_one or has_directive or self.kustomization_above(file):
            return True
        return is_within(file, self.tree.root) and file in self._all_patches

    @cached_property
    def _all_patches(self) -> set[str]:
        """Of the whole repository, for a run that covers only part of it."""
        files = () if self.tree.root in self.asked else self.tree.files_under(self.tree.root)
        kustomizations = (file for file in files if is_kustomization(self.tree.plain, file))
        return {patch for file in kustomizations for patch in closures.read(self.tree, file).patch_files}
