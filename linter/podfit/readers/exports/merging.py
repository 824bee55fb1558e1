"""Reads a cluster whose documents include exports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from podfit.model.cluster import Cluster
from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.model.export import EXPORT, Export
from podfit.model.kinds import Role
from podfit.model.reporting.wording import listed
from podfit.model.settings import ClusterSettings
from podfit.readers.cluster import read_cluster
from podfit.readers.exports.reading import read_export
from podfit.sources.documents import Document, Loaded


def read_with_exports(loaded: Loaded, settings: ClusterSettings, kinds: Sequence[Mapping[str, object]]) -> Cluster:
    exports = {each: read_export(each) for each in loaded.documents if each.api_version == EXPORT}
    pool_files = {each.ref.origin.file for each in loaded.documents if each.role is Role.POOL and each not in exports}
    for document, export in list(exports.items()):
        # Beside its own sources it would be a stale copy, and hide what a change does to them.
        if not pool_files.isdisjoint(pool.ref.origin.file for pool in export.pools):
            loaded.skipped.append(unread_input(document.unit.name, "an export of pools that this run reads for itself"))
            loaded.documents.remove(document)
            del exports[document]
    for document, export in exports.items():
        settings = _with_settings_of(export, settings)
        loaded.skipped += _unchecked(document, export)
    cluster = read_cluster(loaded, settings, kinds)
    return replace(cluster, objects=tuple(_all_objects(cluster, list(exports.values()))))


def _with_settings_of(export: Export, own: ClusterSettings) -> ClusterSettings:
    """This repository's own configuration has the last word."""
    return replace(
        own,
        inventory=own.inventory or ("complete" if export.pools and not export.gaps else None),
        platform=own.platform or export.platform,
        kubernetes_version=own.kubernetes_version or export.kubernetes_version,
        admission={**export.admission, **own.admission},
        webhooks=tuple({each.name: each for each in export.webhooks + own.webhooks}.values()),
    )


def _unchecked(document: Document, export: Export) -> Iterator[Doubt]:
    name, files = document.unit.name, dict.fromkeys(each.file for each in export.unchecked)
    reason = f"{listed(files, 3) if files else 'some files'} went unchecked in the repository that it was exported from"
    remedy = None
    if causes := sorted({each.cause for each in export.unchecked if each.cause}):
        remedy = Remedy(
            f"partial-export {name}",
            f"the export {name} is partial ({listed(causes, 3)})",
            "Run `podfit check` where it comes from, mend what goes unchecked, and export again.",
            fails_strict=any(each.fails_strict for each in export.unchecked),
        )
    for namespace in export.unchecked_namespaces:
        yield unread_input(name, reason, objects=True, namespace=namespace, remedy=remedy)
    if files and not export.unchecked_namespaces:
        yield unread_input(name, reason, remedy=remedy)


def _all_objects(cluster: Cluster, exports: Sequence[Export]) -> Iterator[object]:
    """An object that both sides of an export have, such as a DaemonSet, or that is defined here too, counts once."""
    yield from cluster.objects
    seen = set(map(_identity, cluster.objects))
    for export in sorted(exports, key=lambda export: export.kind != "Workloads"):
        yield from (item for item in export.objects if _identity(item) not in seen)
        seen.update(map(_identity, export.objects))


def _identity(item: Any) -> object:
    return type(item), item.meta.id
