"""Turns Flux and Argo CD objects into jobs, and says which of a job's objects they apply."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from podfit.model.doubts import Doubt, other_values, unread_input
from podfit.sources.documents import Document, Job
from podfit.sources.inputs import with_inputs
from podfit.sources.renderers.gitops import appsets, argo, flux, flux_helm
from podfit.sources.renderers.gitops.context import Context, Step
from podfit.sources.renderers.jobs import Rendered
from podfit.sources.renderers.shapes import mapping_at, text_at
from podfit.sources.renderers.tree import Tree

# Every field of each kind's spec: podfit applies it, or it does not change which pods there are.
_KNOWN_FIELDS = {
    "Application": """source sources sourceHydrator destination project syncPolicy ignoreDifferences info
        revisionHistoryLimit""",
    "ApplicationSet": """generators template templatePatch goTemplate goTemplateOptions syncPolicy strategy
        preservedFields applyNestedSelectors ignoreApplicationDifferences""",
    "Kustomization": """path sourceRef targetNamespace namePrefix nameSuffix patches patchesStrategicMerge
        patchesJson6902 components ignoreMissingComponents images postBuild commonMetadata buildMetadata kubeConfig
        dependsOn decryption interval retryInterval timeout prune deletionPolicy healthChecks healthCheckExprs
        serviceAccountName suspend force wait ignore validation""",
    "HelmRelease": """chart chartRef values valuesFrom postRenderers postRenderStrategy releaseName targetNamespace
        storageNamespace commonMetadata kubeConfig dependsOn interval timeout suspend maxHistory serviceAccountName
        persistentClient driftDetection install upgrade test rollback uninstall waitStrategy healthCheckExprs""",
}


def steps_of(context: Context, deployers: Iterable[Document]) -> Iterator[Step]:
    documents: list[Document] = []
    for document in map(_vetted, deployers):
        is_set = document.kind == "ApplicationSet"
        documents += map(_vetted, appsets.applications(context, document)) if is_set else [document]
        yield from _unfilled(context.tree, document)
    for document in documents:
        is_argo = document.kind == "Application"
        for repository, path in argo.paths(document) if is_argo else flux.paths(context, document):
            context.note_path(repository, path)
    for document in documents:
        if document.kind == "Application":
            yield from argo.application_steps(context, document)
        elif document.kind == "Kustomization":
            yield from flux.kustomization_steps(context, document)
        else:
            yield from flux_helm.release_steps(context, document)


def _unfilled(tree: Tree, appset: Document) -> list[Doubt]:
    failures, tree.unfilled = tree.unfilled, []
    file, ref = appset.ref.origin.file, appset.ref
    skipped = [unread_input(file, str(error), objects=True, remedy=error.remedy, ref=ref) for error, _ in failures]
    return with_inputs(tree.workspace, skipped, lambda: ((), (appset.data, [given for _, given in failures])))


def _vetted(deployer: Document) -> Document:
    known = _KNOWN_FIELDS[deployer.kind].split()
    unknown = next((key for key in mapping_at(deployer.data, "spec") if key not in known), None)
    if unknown is None or deployer.unit.doubt:
        return deployer
    doubt = f"podfit does not know what the field {unknown} of its {deployer.kind} changes."
    return replace(deployer, unit=deployer.unit._replace(doubt=other_values(doubt)))


def turn_of(context: Context, deployer: Document) -> int:
    """Lower goes first. Whatever reads ConfigMaps waits, since any folder may hold them."""
    if deployer.kind == "HelmRelease":
        return 3
    sources = flux.variable_sources(context, deployer)
    missing = [kind for kind, source in sources if source is None]
    return 2 if "ConfigMap" in missing else 1 if sources else 0


def keep_applied(results: Sequence[tuple[Job, Rendered]]) -> None:
    """Drops what a deployer renders but never applies. Of an Application's sources, the last has its way."""
    later: dict[Document, set[tuple[str, ...]]] = {}
    for job, rendered in reversed(results):
        if job.deployer and job.deployer.kind == "Application":
            taken = later.setdefault(job.deployer, set())
            rendered.documents = [e for e in rendered.documents if argo.applies(e) and _identity(e) not in taken]
            taken.update(map(_identity, rendered.documents))
        elif job.deployer:
            rendered.documents = list(flux.applied(job.deployer, rendered.documents))


def _identity(document: Document) -> tuple[str, ...]:
    names = (text_at(document.data, "metadata", key) for key in ("namespace", "name"))
    return document.group, document.kind, *names
