"""Turns Flux and Argo CD objects into jobs."""

from collections.abc import Iterable, Iterator

from podfit.model.coverage import Skipped
from podfit.sources.documents import Document
from podfit.sources.renderers.gitops import appsets, argo, flux
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.jobs import Job


def jobs_of(context: Context, deployers: Iterable[Document]) -> Iterator[Job | Skipped]:
    documents: list[Document] = []
    for document in deployers:
        documents += appsets.applications(context, document) if document.kind == "ApplicationSet" else [document]
    for document in documents:
        is_argo = document.kind == "Application"
        for repository, path in argo.paths(document) if is_argo else flux.paths(context, document):
            context.note_path(repository, path)
    for document in documents:
        if document.kind == "Application":
            yield from argo.application_jobs(context, document)
        elif document.kind == "Kustomization":
            yield from flux.kustomization_jobs(context, document)
        else:
            yield flux.release_of(context, document)


def turn_of(context: Context, deployer: Document) -> int:
    """Lower goes first. Whatever reads ConfigMaps waits, since any folder may hold them."""
    if deployer.kind == "HelmRelease":
        return 3
    config_maps = flux.variable_sources(context, deployer)
    return 2 if None in config_maps else 1 if config_maps else 0
