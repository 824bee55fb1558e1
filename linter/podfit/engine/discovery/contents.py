"""What a repository holds, as a run with no configuration sees it. Paths are relative to its root."""

from collections.abc import Iterable
from functools import cached_property

from podfit.engine.discovery.environments import find_environments
from podfit.model.kinds import Role
from podfit.model.settings import ClusterSettings
from podfit.model.workloads import Workload
from podfit.readers.cluster import read_cluster
from podfit.sources.cluster_folders import folder_of, is_below
from podfit.sources.documents import Document
from podfit.sources.files.walk import TERRAFORM, walk
from podfit.sources.files.workspace import UnreadableError, Workspace
from podfit.sources.load import load_with_links
from podfit.sources.terraform.roots import Root, find_roots


def covers(paths: Iterable[str], name: str) -> bool:
    return any(is_below(name, path) for path in paths)


class Contents:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.loaded, found = load_with_links(workspace, [workspace.root], ClusterSettings())
        self.links = found.links
        self.files = [workspace.name(file) for file in found.files]
        roots = _terraform_roots(workspace)
        self.roots = {workspace.name(root.folder): root for root in roots}
        self.pool_roots = {name for name, root in self.roots.items() if root.defines_pools}
        """The Terraform root modules that define pools or a cluster."""
        self.environments = find_environments(workspace, found, roots, self.loaded)
        self.pool_documents, self.workload_documents = self._with_role(Role.POOL), self._with_role(Role.WORKLOAD)
        self.pool_folders = set(map(folder_of, self.pool_documents))
        self.pool_files = {each.ref.origin.file for each in self.pool_documents}
        deployers = self._with_role(Role.DEPLOYER)
        self.workload_folders = set(map(folder_of, (*self.workload_documents, *deployers)))
        self.workload_folders |= self.roots.keys() - self.pool_roots
        self.relevant_files = {
            *(each.ref.origin.file for each in (*self.pool_documents, *self.workload_documents, *deployers)),
            *(each.file for each in self.loaded.skipped),
        }
        """Those that are checked, or listed as unchecked."""
        self.deployed = {link.folder for link in self.links if not is_below(link.file, link.folder)}
        """These come along with the entry points that deploy them."""

    @property
    def undeployed_folders(self) -> set[str]:
        """The folders with pools or workloads that no entry point brings along."""
        return (self.pool_roots | self.pool_folders | self.workload_folders) - self.deployed

    @cached_property
    def workloads(self) -> tuple[Workload, ...]:
        return read_cluster(self.loaded, ClusterSettings()).all(Workload)

    def text(self, name: str) -> str:
        """Empty for what cannot be read. A check reports that."""
        try:
            return self.workspace.text(str(self.workspace.root / name))
        except UnreadableError:
            return ""

    def _with_role(self, role: Role) -> list[Document]:
        return [each for each in self.loaded.documents if each.role is role]


def _terraform_roots(workspace: Workspace) -> list[Root]:
    files = [workspace.root / file for file in walk(workspace, [workspace.root]).files if file.endswith(TERRAFORM)]
    return find_roots(workspace, files) if files else []
