"""Checks a project as if some files had other content. Renderers read real files, so it works on a temporary copy."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from podfit.engine.check import check
from podfit.engine.fixing import Fixed, fix
from podfit.engine.project import Project, read_project
from podfit.model.results import Report
from podfit.readers.config import read_settings
from podfit.sources.walk import walk

_READ_BY_RENDERERS = ("kustomization", "chart.yaml", ".tf", ".tofu")


def fix_project(project: Project, report: Report, *, unsafe: bool) -> Fixed:
    """Works out which fixes hold. Nothing is written until `Fixed.write`."""
    with tempfile.TemporaryDirectory(prefix="podfit-") as folder:
        return fix(_Scratch(project, Path(folder).resolve()).check, report, project.workspace.cwd, unsafe=unsafe)


class _Scratch:
    """Every file keeps its absolute path below `top`, so that names relative to the working directory stay."""

    def __init__(self, project: Project, top: Path) -> None:
        self._project, self._top = project, top
        self._copied = False
        self._changed: set[Path] = set()

    def check(self, overrides: Mapping[str, bytes]) -> Report:
        project, request = self._project, self._project.request
        if not self._copied:
            self._copy_inputs()
        contents = {Path(os.path.abspath(request.cwd / name)): content for name, content in overrides.items()}
        for path in self._changed - contents.keys():
            shutil.copyfile(path, self._inside(path))
        for path, content in contents.items():
            self._inside(path).write_bytes(content)
        self._changed = set(contents)
        cwd, paths = self._inside(request.cwd), tuple(map(self._inside, project.paths))
        config = Path(project.settings.file) if project.settings.file else None
        moved = replace(request, cwd=cwd, paths=paths, use_cache=False)
        settings = (
            read_settings(cwd, config, paths)
            if config
            else replace(project.settings, root=self._inside(project.settings.root))
        )
        return check(read_project(moved, settings))

    def _inside(self, path: Path) -> Path:
        return self._top / path.relative_to(path.anchor)

    def _copy_inputs(self) -> None:
        project = self._project
        folders = [project.request.cwd, *(path for cluster in project.settings.clusters for path in cluster.paths)]
        folders += [project.workspace.root / ".git"] * (project.workspace.root / ".git").exists()
        for path in set(self._inputs()):
            self._inside(path).parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                shutil.copyfile(path, self._inside(path))
        for folder in (*folders, *project.paths):
            if not self._inside(folder).exists():
                self._inside(folder).mkdir(parents=True)
        self._copied = True

    def _inputs(self) -> Iterator[Path]:
        project = self._project
        workspace = project.workspace
        listed = [Path(name) for name in walk(replace(workspace, exclude=()), [workspace.root, *project.paths]).files]
        yield from listed
        yield from (folder / ".gitignore" for folder in {parent for path in listed for parent in path.parents})
        if project.settings.file:
            yield Path(os.path.abspath(workspace.cwd / project.settings.file))
        rendering = {path.parent for path in listed if any(mark in path.name.lower() for mark in _READ_BY_RENDERERS)}
        for top in (folder for folder in rendering if rendering.isdisjoint(folder.parents)):
            for folder, below, names in os.walk(top):
                below[:] = [name for name in below if not name.startswith(".") and name != "node_modules"]
                yield from (path for name in names if (path := Path(folder, name)).is_file() and not path.is_symlink())
