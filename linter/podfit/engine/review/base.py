"""The project as it was at the merge base, under the configuration that it had then."""

import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from podfit.engine.check import check, rules_for
from podfit.engine.project import Project, plan_project, with_graphs
from podfit.model.reporting.results import Result
from podfit.model.reporting.wording import listed
from podfit.model.settings import ClusterSettings, Settings, UsageError
from podfit.readers.config import find_config, read_settings
from podfit.sources.files import disk
from podfit.sources.files.borrowed import borrowing
from podfit.sources.files.locations import repository_root
from podfit.sources.files.workspace import STDIN
from podfit.sources.git.changes import Changes
from podfit.sources.git.export import clones_inside, copy_ignored_exports, export
from podfit.sources.git.repository import Repository

NOTHING_COMPARED = (
    "--base compared nothing: no file that podfit reads differs from the merge base with {}. "
    "Name the branch or commit that the change starts from, or leave out --base to check everything."
)
_NO_HISTORY = "{} has no history here, so --base takes it to be the same on both sides."


@dataclass(frozen=True)
class Checkout:
    """The merge base, as a temporary folder that holds the files which differ."""

    changes: Changes
    hints: tuple[str, ...]
    """Those that hold whatever the change is."""
    not_compared: tuple[str, ...]
    reads: disk.Reads
    """Those behind `hints`."""


@dataclass(frozen=True)
class Base:
    project: Project
    changes: Changes
    hints: tuple[str, ...]
    stated: Settings
    """As the base has them, with every cluster."""
    pipes_the_change: bool
    """Standard input may be made from files that the change edits, so the base cannot vouch for it."""

    def results(self, rule_ids: Collection[str]) -> tuple[Result, ...]:
        """The base's findings for these rules, and perhaps for others."""
        if not (rule_ids and self.project.clusters):
            return ()
        rules = rules_for(self.project.settings)
        wanted = {rule_id: rule for rule_id, rule in rules.items() if rule_id in rule_ids}
        results = check(self.project, rules if any(rule.review for rule in wanted.values()) else wanted).results
        return tuple(each for each in results if not (self.pipes_the_change and _is_in_stdin(each)))


@contextmanager
def checked_out(ref: str, now: Project, *, edits_files: bool = False) -> Iterator[Checkout]:
    """The merge base of `ref` and HEAD. `now` need not be read yet. Raises `UsageError`."""
    root = repository_root(now.request.cwd)
    if root is None:
        raise UsageError("--base needs a git repository, and the working directory is in none; run it inside the clone")
    if now.paths and all(_is_outside(path, root) and not root.is_relative_to(path) for path in now.paths):
        raise UsageError("--base compares the working directory's repository, and no path is in it; run it in theirs")
    for given, path in zip(now.request.paths, now.paths, strict=True):
        if path.is_fifo():
            raise UsageError(f"--base reads its input twice, and {given} is a pipe; pass it as - or save it to a file")
    repository = Repository(root, now.request.allow_remote)
    commit = disk.git_base(now.workspace.memo, repository, ref)
    named = [*now.paths, *(path for each in now.settings.clusters for path in each.paths)]
    with disk.recording() as reads:
        clones = clones_inside(disk.git_status(now.workspace.memo, root), named)
    with tempfile.TemporaryDirectory(prefix="podfit-") as name:
        folder = Path(name).resolve()
        copy, scratch = folder / "base" / root.name, folder / "scratch"
        copy.mkdir(parents=True)
        scratch.mkdir()
        exported = export(
            repository, commit, copy, clones, runs_commands=now.request.allow_exec, may_borrow=not edits_files
        )
        copy_ignored_exports(repository, copy, named)
        changes = Changes(now.workspace, copy, exported, scratch)
        with borrowing(copy, root, exported.unwritten):
            standing = (*_hints(now, root, clones), *_only_a_part(now))
            yield Checkout(changes, standing, tuple(_not_compared(ref, now, changes)), reads)


def read_base(checkout: Checkout, now: Project) -> Base:
    """A cluster that `now` has no graph for is untouched by the change, so its outcome stands for the base too."""
    changes, hints = checkout.changes, checkout.hints + checkout.not_compared
    cwd = changes.at_base(now.request.cwd)
    if not os.path.lexists(cwd):
        cwd.mkdir(parents=True)
    paths = tuple(dict.fromkeys(_paths_then(now, changes)))
    try:
        settings = _settings_then(now, changes, cwd, paths)
    except UsageError:
        settings = _unconfigured(now.settings, changes)
        hints += ("The configuration at the base has mistakes, so the base was checked without it.",)
    stated = settings if settings.file else replace(settings, exclude=())
    clusters = tuple(_cluster_then(each.settings, settings, now, changes) for each in now.clusters)
    others = tuple(each for each in settings.clusters if each.name not in {cluster.name for cluster in clusters})
    settings = replace(settings, clusters=clusters + (others if now.request.cluster else ()))
    # A cache inside the repository is refused, and the copy must not make it look as if it lay outside.
    request = replace(now.request, cwd=cwd, paths=paths, use_cache=now.workspace.cache.folder is not None)
    compared = {graph.name for graph in now.graphs}
    untouched = {name: outcome for name, outcome in now.outcomes.items() if name not in compared}
    try:
        project = with_graphs(replace(plan_project(request, settings), outcomes=untouched))
    except UsageError:
        # None of the paths existed, so all is new.
        project = replace(now, settings=settings, clusters=(), graphs=(), outcomes={})
    if sources := _possible_sources_of_stdin(now, changes):
        hints += (f"Standard input may be made from {listed(sources, 3)}, so all its findings count as new.",)
    elif now.request.stdin is not None:
        hints += (_NO_HISTORY.format("Standard input"),)
    return Base(project, changes, hints, stated, bool(sources))


def _possible_sources_of_stdin(now: Project, changes: Changes) -> list[str]:
    """The changed files that podfit does not check itself. A dump of a live cluster is made from none."""
    piped = now.request.stdin
    if not isinstance(piped, bytes) or b"resourceVersion" in piped:
        return []
    unchecked = {each.file for cluster in now.summaries for each in cluster.skipped}

    def is_unseen(name: str) -> bool:
        path = changes.path(name)
        is_hidden = path.relative_to(now.workspace.root).parts[0].startswith(".")
        return not is_hidden and (name in unchecked or not any(map(path.is_relative_to, now.paths)))

    return [diff.name for diff in (*changes.edited, *changes.new) if is_unseen(diff.name)]


def _is_in_stdin(result: Result) -> bool:
    return any(place.span.file == STDIN for place in (result.place, *result.related))


def _hints(now: Project, root: Path, clones: Sequence[str]) -> tuple[str, ...]:
    outside = [str(given) for given, path in zip(now.request.paths, now.paths, strict=True) if _is_outside(path, root)]
    return tuple(map(_NO_HISTORY.format, outside + [f"The repository in {name}" for name in clones]))


def _not_compared(ref: str, now: Project, changes: Changes) -> Iterator[str]:
    root, memo = now.workspace.root, now.workspace.memo
    today = disk.git_status(memo, root).submodules
    removed = [name for name in disk.git_status(memo, changes.at_base(root)).empty_submodules if name not in today]
    for name in removed:
        yield f"The change removes the submodule {name[:-1]}, which this clone lacks, so what it held was not compared."
    if not removed and changes.are_none:
        yield NOTHING_COMPARED.format(ref)


def _only_a_part(now: Project) -> Iterator[str]:
    root, top = now.workspace.root, now.settings.root
    whole = [path for cluster in now.settings.clusters for path in cluster.paths or (top,)]
    if now.request.cluster:
        whole = [path for cluster in now.clusters for path in cluster.settings.paths or (top,)]
    is_covered = all(any(map(path.is_relative_to, now.paths)) for path in whole if path.is_relative_to(root))
    if now.paths and not is_covered and (now.settings.file or now.paths == (now.request.cwd,)):
        compared = listed([os.path.relpath(path, root) for path in now.paths])
        yield (
            f"--base compared only {compared}, so what the change does to the rest of the repository is unchecked. "
            f"Pass {now.workspace.name(top)} as the path to compare all of it."
        )


def _is_outside(path: Path, root: Path) -> bool:
    return not path.is_relative_to(root)


def _paths_then(now: Project, changes: Changes) -> Iterator[Path]:
    """The given paths that the base has, and the places that their files were moved from."""
    root = now.workspace.root
    for path in now.paths:
        if path != root and root.is_relative_to(path):
            raise UsageError(
                f"--base compares one repository, and {path} lies above it; name paths inside or beside it"
            )
        yield from _moved(path, changes)


def _moved(path: Path, changes: Changes) -> Iterator[Path]:
    existed = disk.lexists(changes.at_base(path))
    if existed:
        yield changes.at_base(path)
    for new_name, old_name in changes.renames.items() if path != changes.workspace.root else ():
        new, old = changes.path(new_name), changes.path(old_name)
        if new.is_relative_to(path) and not old.is_relative_to(path):
            below = new.relative_to(path).parts
            folder = old.parents[len(below) - 1] if below and old.parts[-len(below) :] == below else old
            yield changes.at_base(old if existed or disk.exists(folder) else folder)


def _settings_then(now: Project, changes: Changes, cwd: Path, paths: tuple[Path, ...]) -> Settings:
    today = now.settings
    file = changes.path(today.file) if today.file else None
    if file and _is_outside(file, now.workspace.root):
        return replace(today, clusters=tuple(_relocated(cluster, changes) for cluster in today.clusters))
    then = next(_moved(file, changes), None) if file else None
    if then is None and now.request.config is None:
        then = find_config(cwd, paths)
    if then is None:
        return _unconfigured(today, changes)
    settings = read_settings(cwd, then, store=now.request.store)
    # A rule that is no longer installed is no mistake of this change.
    known = rules_for(replace(settings, rule_refs=()))
    return replace(settings, rule_refs=tuple(mention for mention in settings.rule_refs if mention[0] in known))


def _unconfigured(today: Settings, changes: Changes) -> Settings:
    """Today's layout, so that like is compared with like, but none of its pools, policies, levels or waivers."""
    return Settings(changes.at_base(today.root), exclude=today.exclude, kinds=today.kinds, clusters=())


def _cluster_then(cluster: ClusterSettings, then: Settings, now: Project, changes: Changes) -> ClusterSettings:
    if same := next((each for each in then.clusters if each.name == cluster.name), None):
        return same
    relocated = _relocated(cluster, changes)
    current = {each.name for each in now.settings.clusters}
    former = [each for each in then.clusters if each.name not in current]
    if renamed := next((each for each in former if set(each.paths) == set(relocated.paths)), None):
        return replace(renamed, name=cluster.name)
    names = {pool.data.get("name") for pool in cluster.pools}
    pools = {pool.data.get("name"): pool for each in former for pool in each.pools}
    kept = tuple(pool for name, pool in pools.items() if name in names)
    # `inventory: partial` is a doubt that this change brings.
    inventory = None if cluster.inventory == "partial" else cluster.inventory
    return replace(relocated, pools=kept, webhooks=(), inventory=inventory)


def _relocated(cluster: ClusterSettings, changes: Changes) -> ClusterSettings:
    def existing(paths: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(then for path in paths for then in _moved(path, changes)))

    render = cluster.render
    folder = Path(str(render.data["folder"])) if render else changes.workspace.root
    return replace(
        cluster,
        # No paths at all would mean every path.
        paths=existing(cluster.paths) or tuple(map(changes.at_base, cluster.paths)),
        helm_values={changes.at_base(chart): existing(files) for chart, files in cluster.helm_values.items()},
        var_files=existing(cluster.var_files),
        render=render and replace(render, data={**render.data, "folder": changes.at_base(folder)}),
    )
