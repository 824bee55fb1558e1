"""Paths to the documents that deploy."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from podfit.model.doubts import Doubt, unread_input
from podfit.model.settings import ClusterSettings
from podfit.sources import sniffing
from podfit.sources.cluster_folders import signs_of_several
from podfit.sources.documents import RENDER_COMMAND, Document, Loaded
from podfit.sources.files.walk import MANIFESTS, TERRAFORM, walk
from podfit.sources.files.workspace import STDIN, Workspace
from podfit.sources.plain_files import PlainFiles
from podfit.sources.survey import Survey, is_deployer, survey
from podfit.sources.unrendered import UNINSTALLED, UNREAD_POOLS, is_generated, with_remedy


def load(
    workspace: Workspace,
    paths: Sequence[Path],
    cluster: ClusterSettings,
    stdin: bytes | Path | None = None,
) -> Loaded:
    """`paths` are absolute files or folders."""
    return load_with_links(workspace, paths, cluster, stdin)[0]


def load_with_links(
    workspace: Workspace,
    paths: Sequence[Path],
    cluster: ClusterSettings,
    stdin: bytes | Path | None = None,
) -> tuple[Loaded, Survey]:
    """Also says what was found, and which entry point deploys which folder."""
    listing = walk(workspace, paths)
    plain = PlainFiles(workspace, cluster, listing.named - set(map(str, cluster.globbed)), _load_plan)
    if stdin is not None:
        plain.add_stdin(stdin)
        listing.files.append(STDIN)
    loaded = Loaded(skipped=listing.skipped + listing.absent)
    terraform = Loaded()
    if terraform_files := [Path(path) for path in listing.files if path.endswith(TERRAFORM)]:
        from podfit.sources.terraform.roots import load_terraform

        terraform = load_terraform(workspace, terraform_files, cluster)
    # A file that Terraform applies, by `file` or `templatefile`, counts as Terraform renders it and no other way.
    applied = {document.ref.origin.file for document in terraform.documents}
    found = survey(plain, paths, [path for path in listing.files if not applied or workspace.name(path) not in applied])
    plans = (path for path in found.files if path == STDIN or path.endswith(".json"))
    terraform.jobs += [job for path in plans for job in plain.load(path).jobs]
    if found.needs_rendering or terraform.jobs or any(map(is_deployer, terraform.documents)):
        from podfit.sources.renderers.planner import render

        loaded.add(render(plain, paths, found, terraform))
    else:
        for path in found.files:
            loaded.add(plain.load(path))
    loaded.add(terraform)
    by_words = (each for each in loaded.skipped if each.reason in (UNINSTALLED, UNREAD_POOLS))
    loaded.skipped = [*{*loaded.skipped} - {each for each in by_words if each.file in terraform.reached}]
    loaded.skipped += _unused_fixtures(plain, listing.fixtures, loaded.reached)
    _prefer_commands_output(loaded)
    loaded.skipped = list(map(with_remedy, loaded.skipped))
    if not cluster.paths:
        loaded.several_clusters += signs_of_several(loaded, found.links)
    loaded.skipped = sorted(set(loaded.skipped), key=lambda each: (each.file, each.reason, each.namespace or ""))
    loaded.unreadable = list({(each.message, each.at.span()): each for each in loaded.unreadable}.values())
    return loaded, found


def _load_plan(name: str, text: str) -> Loaded | None:
    from podfit.sources.terraform.plan import load_plan

    return load_plan(name, text)


def _unused_fixtures(plain: PlainFiles, fixtures: Mapping[str, str], reached: set[str]) -> list[Doubt]:
    name = plain.workspace.name
    listed: set[str] = set()
    for file, folder in fixtures.items():
        if folder not in listed and file.endswith(MANIFESTS) and name(file) not in reached:
            text = plain.read(file).text
            listed.update([folder] if sniffing.mentions_workloads(text) or sniffing.mentions_pools(text) else ())
    return [unread_input(name(folder), "taken for fixtures; name the folder to check it") for folder in listed]


def _prefer_commands_output(loaded: Loaded) -> None:
    """The templates are its input, and so is any file that has an object of the same kind and name."""

    def identity(document: Document) -> tuple[str, str]:
        metadata = document.data.get("metadata")
        return document.kind, str(metadata.get("name")) if isinstance(metadata, dict) else ""

    own = {each for each in loaded.documents if each.unit.rendered and each.unit.name == RENDER_COMMAND}
    if printed := set(map(identity, own)):
        loaded.documents = [each for each in loaded.documents if each in own or identity(each) not in printed]
        loaded.skipped = [each for each in loaded.skipped if not is_generated(each)]
