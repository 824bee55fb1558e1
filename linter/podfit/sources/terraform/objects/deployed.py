"""Evaluates the resources that deploy something to a cluster: manifests, typed resources, releases and add-ons."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from podfit.model.doubts import other_values, unread_input
from podfit.model.location import Ref, ref_at
from podfit.model.meta import Unit
from podfit.model.reporting.findings import Finding
from podfit.sources import sniffing
from podfit.sources.documents import Document, Loaded
from podfit.sources.files.walk import TERRAFORM
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, mapping_at, text_at
from podfit.sources.terraform import catalog
from podfit.sources.terraform.evaluation.copies import Copy, address_of
from podfit.sources.terraform.evaluation.root_module import Evaluation
from podfit.sources.terraform.evaluation.scopes import Instance, Term
from podfit.sources.terraform.hcl.syntax import Block, Entry, Get, Literal, Object
from podfit.sources.terraform.objects import releases
from podfit.sources.terraform.objects.addons import addon_workloads
from podfit.sources.terraform.objects.embedded import embedded_objects, embedded_values
from podfit.sources.terraform.objects.typed import typed_object
from podfit.sources.terraform.origins import TracedOrigin
from podfit.sources.terraform.providers import Providers

_APPLIES_IN_PART = ("server_side_apply", "field_manager")
_ARGUMENTS = {catalog.RELEASE: releases.ARGUMENTS, catalog.ADDON: ("addon_name", "addon_version")}


class _Waiting(NamedTuple):
    block: Block
    copy: Copy
    doubt: str


class DeployedObjects:
    """Adds them to `loaded`. Every method raises `EvaluationError`."""

    def __init__(self, evaluation: Evaluation, root_name: str, loaded: Loaded) -> None:
        self._evaluation, self._name, self._loaded = evaluation, root_name, loaded
        self._waiting: list[_Waiting] = []
        self.providers = Providers(evaluation.root)
        self._makers: dict[int, tuple[str, str]] = {}
        """By the id of each document and job, its provider and its address."""

    @staticmethod
    def doubt_of(copy: Copy) -> str:
        """Why what a resource or module call deploys may not be there."""
        return copy.doubt and f"{copy.address} may not be deployed: {copy.doubt}. Add varFiles, or check the plan."

    @contextmanager
    def _made_by(self, block: Block, copy: Copy) -> Iterator[None]:
        documents, jobs = len(self._loaded.documents), len(self._loaded.jobs)
        yield
        maker = self.providers.name(block, copy.scope.instance), copy.address
        self._makers |= dict.fromkeys(map(id, (*self._loaded.documents[documents:], *self._loaded.jobs[jobs:])), maker)

    def add_resource(self, block: Block, instance: Instance, doubt: str) -> None:
        for copy in self._evaluation.references.copies.of(block, instance):
            waiting = _Waiting(block, copy, doubt or self.doubt_of(copy))
            if block.labels[0] in catalog.MANIFESTS:
                with self._made_by(block, copy):
                    self._add_manifest(*waiting)
            else:
                self._waiting.append(waiting)
                if copy.doubt:
                    self._skip(block, instance, copy.doubt, pools=False)

    def add_module_addons(self, block: Block, instance: Instance, doubt: str) -> None:
        """For a module that takes a map of add-ons, as the EKS module does."""
        entry = next((block.body.named[name] for name in catalog.ADDON_MAPS if name in block.body.named), None)
        for copy in self._evaluation.references.copies.of(block, instance) if entry else ():
            assert entry
            switch = block.body.named.get("create")
            if switch and self._evaluation.value(copy.scope.term(switch)) is False:
                continue
            addons, places, _ = self._evaluation.traced(entry.value, copy.scope, entry.place)
            unit = self._unit(doubt or self.doubt_of(copy))
            for key, addon in mapping_at(addons).items():
                if isinstance(key, str) and addon is not None:
                    stated = Get(Get(Term(entry.value, copy.scope), Literal(key)), Literal("configuration_values"))
                    is_stated = not isinstance(addon, dict) or addon.get("configuration_values")
                    values = self._values(Entry(stated, places.get((key,), entry.place)) if is_stated else None, copy)
                    name, ref = text_at(addon, "name") or key, Ref(TracedOrigin(places), (key,))
                    with self._made_by(block, copy):
                        self._loaded.documents += addon_workloads(name, at(addon, "addon_version"), values, ref, unit)

    def finish(self, clusters: Sequence[str], chosen: str) -> None:
        """Evaluates what is waiting in one go. `clusters` are the addresses of the root's, and `chosen` is this one."""
        terms = [(_arguments(each.block), each.copy.scope, each.block.place) for each in self._waiting]
        for each, (arguments, places, _) in zip(self._waiting, self._evaluation.traced_together(terms), strict=True):
            with self._made_by(each.block, each.copy):
                self._add(each, mapping_at(arguments), Ref(TracedOrigin(places)))
        chosen = clusters[0] if len(clusters) == 1 else chosen
        documents = ((each, self._why_unsure(each, clusters, chosen)) for each in self._loaded.documents)
        jobs = ((each, self._why_unsure(each, clusters, chosen)) for each in self._loaded.jobs)
        self._loaded.documents = [
            replace(each, unit=self._unit(why)) if why else each for each, why in documents if why is not None
        ]
        self._loaded.jobs = [
            replace(each, doubt=other_values(why)) if why else replace(each, installed_by=self._name)
            for each, why in jobs
            if why is not None
        ]

    def _why_unsure(self, item: object, clusters: Sequence[str], chosen: str) -> str | None:
        """Empty if it goes to this cluster, and None if it goes to another."""
        provider, address = self._makers.get(id(item), ("", ""))
        if chosen and (target := self.providers.cluster_of(provider, address, clusters)):
            return "" if target == chosen else None
        if len(clusters) > 1:
            return (
                f"{self._name} creates {len(clusters)} clusters, and podfit cannot tell which one this is deployed to."
            )
        is_open = self.providers.is_one_of_several(provider)
        return f"{address} uses one of several providers, which may be for another cluster." * is_open

    def _add(self, waiting: _Waiting, arguments: dict[str, Any], ref: Ref) -> None:
        block, copy, doubt = waiting
        kind, stated = block.labels[0], block.body.named
        if kind == catalog.RELEASE:
            repository = self._evaluation.root.repository
            values = self._values(stated.get("values"), copy)
            release = releases.release_of(arguments, ref, values, copy.address, self._evaluation.root.folder)
            if release.path and not repository.allows(repository.top / release.path):
                release = replace(release, path="")
            files = dict.fromkeys(file for layer in values if layer for file in _files_of(layer))
            paths = (os.path.normpath(repository.workspace.cwd / file) for file in files)
            uses = tuple(path for path in paths if not path.endswith(TERRAFORM))
            release = replace(release, doubt=other_values(doubt), has_all_values=False) if doubt else release
            self._loaded.jobs.append(replace(release, uses=uses))
        elif kind == catalog.ADDON:
            name, version = text_at(arguments, "addon_name"), arguments.get("addon_version")
            values = self._values(stated.get("configuration_values"), copy)
            self._loaded.documents += addon_workloads(name or block.labels[1], version, values, ref, self._unit(doubt))
        else:
            self._loaded.documents.append(typed_object(kind, arguments, ref, self._unit(doubt)))

    def _add_manifest(self, block: Block, copy: Copy, doubt: str) -> None:
        entry = block.body.named.get(catalog.MANIFESTS[block.labels[0]])
        objects = embedded_objects(self._evaluation, entry, copy.scope, self._unit(doubt)) if entry else Loaded()
        if objects and not block.body.named.keys().isdisjoint(_APPLIES_IN_PART):
            objects.documents = [each for each in objects.documents if not _is_patch(each)]
        if objects and block.labels[0] == "kubectl_manifest":
            objects.documents = [replace(each, from_kubectl_provider=True) for each in objects.documents]
        self._loaded.add(objects or Loaded())
        if objects is None or copy.doubt:
            pools = holds_pools(objects.documents) if objects else _may_be_pool(block)
            self._skip(block, copy.scope.instance, copy.doubt or "its manifest does not resolve", pools)

    def _values(self, entry: Entry | None, copy: Copy) -> list[Layer | None]:
        found = list(embedded_values(self._evaluation, entry, copy.scope)) if entry else []
        self._loaded.unreadable += (each for each in found if isinstance(each, Finding))
        return [each for each in found if not isinstance(each, Finding)]

    def _unit(self, doubt: str) -> Unit:
        return Unit(self._name, rendered=True, doubt=other_values(doubt))

    def _skip(self, block: Block, instance: Instance, reason: str, pools: bool) -> None:
        reason, ref = f"{address_of(block, instance)}: {reason}", ref_at(block.place.span())
        self._loaded.skipped.append(unread_input(block.place.source.file, reason, pools, True, ref=ref))


def _arguments(block: Block) -> Object:
    wanted = _ARGUMENTS.get(block.labels[0])
    named = block.body.named.items()
    return Object(
        [entry for name, entry in named if (name in wanted if wanted else name not in catalog.META_ARGUMENTS)]
    )


def _files_of(layer: Layer) -> list[str]:
    origin = layer.ref.origin
    return origin.files if isinstance(origin, TracedOrigin) else [origin.file]


def holds_pools(documents: Sequence[Document]) -> bool:
    return any(sniffing.mentions_pools(f"{each.api_version} kind: {each.kind}") for each in documents)


def _is_patch(document: Document) -> bool:
    """A pod template with no containers: server-side apply lays it over a workload that is defined elsewhere."""
    pod = at(document.data, "spec", "template", "spec")
    return document.group in ("apps", "batch") and isinstance(pod, dict) and "containers" not in pod


def _may_be_pool(block: Block) -> bool:
    """For a manifest that does not resolve, from the words in and around it."""
    text = " ".join((*block.labels, *(entry.place.text for entry in block.body.entries)))
    if sniffing.is_manifest(text):
        return sniffing.mentions_pools(text)
    if "crd" in block.labels[1].lower():
        return False
    nearby = block.place.source.text
    return bool(catalog.POOL_WORDS.search(text.lower())) or "karpenter" in nearby or sniffing.mentions_pools(nearby)
