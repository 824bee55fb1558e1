"""The files that no job used: which are judged as they stand, and which are only listed."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from podfit.model.doubts import Doubt, unread_input
from podfit.model.kinds import Role
from podfit.sources import sniffing
from podfit.sources.documents import Loaded
from podfit.sources.renderers.helmfile.state import Helmfile
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layout import Layout, folders_above
from podfit.sources.renderers.queue import RenderQueue

UNDEPLOYED = "no Flux or Argo CD entry point deploys it"
_CLUSTER_WIDE = re.compile(r"^kind: *(?:PriorityClass|RuntimeClass)\b", re.MULTILINE)
_NEVER_APPLIED = re.compile(
    r"v1|v1alpha1|(?:eksctl\.io|kops\.k8s\.io|kind\.x-k8s\.io|k3d\.io|kubeadm\.k8s\.io|podfit)/.*"
)
"""The pool formats that a tool reads from the file, or that a cluster printed. No kustomization lists them."""


def undeployed(name: str, texts: Iterable[str], reason: str = UNDEPLOYED) -> Doubt:
    """Pools and classes are often applied by hand, so they may exist all the same."""
    text = "\n".join(texts)
    return unread_input(name, reason, sniffing.mentions_pools(text), bool(_CLUSTER_WIDE.search(text)))


class UnusedFiles:
    def __init__(self, layout: Layout, queue: RenderQueue) -> None:
        self.layout, self.queue, self.tree, self.plain = layout, queue, layout.tree, layout.tree.plain

    def account_for(self, file: str) -> Loaded:
        layout, name, loaded = self.layout, self.tree.name(file), self.plain.load
        is_claimed = file in self.queue.claimed or file in self.queue.context.used
        if layout.chart_of(file):
            return Loaded()
        if is_claimed or file in layout.inputs:
            skipped = list(loaded(file).skipped if loaded(file).unreadable else ())
            if not is_claimed and layout.kustomized.get(os.path.dirname(file)) == file:
                skipped.append(unread_input(name, "a Kustomize component that no overlay here uses"))
            return Loaded(skipped=skipped, unreadable=loaded(file).unreadable)
        if file in layout.patches:
            folder = self.tree.name(os.path.dirname(layout.patches[file]))
            return Loaded(skipped=[unread_input(name, f"a Kustomize patch; check its overlay, {folder}")])
        if reason := self.set_aside(file):
            return Loaded(skipped=[] if sniffing.is_inert(self.plain.read(file).text) else [reason])
        return Loaded() if self._is_for_another_cluster(file) else loaded(file)

    def set_aside(self, file: str) -> Doubt | None:
        """Why it is not to be judged as it stands."""
        name, documents = self.tree.name(file), self.plain.load(file).documents
        if self.layout.is_unused_patch(file):
            return unread_input(name, "not a whole object, so taken for a Kustomize patch")
        pools = [each for each in documents if each.role is Role.POOL]
        if not documents or file in self.layout.asked or any(_NEVER_APPLIED.fullmatch(e.api_version) for e in pools):
            return None
        above, reason = self.layout.kustomization_above(file), self.queue.context.left_out.get(file)
        if above in self.queue.deployed or (self.queue.has_flux and self.layout.is_in_base(file)):
            reason = UNDEPLOYED
        elif pools and above and self._would_list_pools(above):
            reason = f"{self.tree.name(above)} does not list it"
        return undeployed(name, [self.plain.read(file).text], reason) if reason else None

    def _would_list_pools(self, kustomization: str) -> bool:
        """Not so the only overlay, or one at the top: pools beside it are most likely applied by hand."""
        is_outermost = self.layout.overlays == [kustomization] or os.path.dirname(kustomization) == self.tree.root
        return not is_outermost or any(map(sniffing.mentions_pools, self.layout.closure(kustomization).texts))

    def _is_for_another_cluster(self, file: str) -> bool:
        """Values beside a chart or a helmfile that this cluster renders with other values."""
        loaded = self.plain.load(file)
        if loaded.documents or loaded.unreadable or any(each.hides_nodes for each in loaded.skipped):
            return False
        return not self._released.isdisjoint(folders_above(file)) and not sniffing.is_manifest(
            self.plain.read(file).text
        )

    @cached_property
    def _released(self) -> set[str]:
        jobs = self.queue.jobs.values()
        charts = {job.path for job in jobs if isinstance(job, Release) and (job.deployer or job.uses or job.values)}
        return charts | {os.path.dirname(job.path) for job in jobs if isinstance(job, Helmfile)} - {self.tree.root}
