"""What a chart finds in `.Capabilities`. Without a cluster, helm knows no kinds and no custom resources."""

import re
from collections.abc import Iterator
from contextlib import suppress

from podfit.model.versions import parse_version
from podfit.sources.renderers.helm.assembly import Chart
from podfit.sources.renderers.helm.chart_files import ChartFiles
from podfit.sources.renderers.helm.finding_charts import release_chart
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.yaml.splitting import split

_BUILT_IN = {
    "v1": "ConfigMap Endpoints LimitRange Namespace PersistentVolume PersistentVolumeClaim Pod ResourceQuota Secret"
    " Service ServiceAccount",
    "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
    "apiregistration.k8s.io/v1": "APIService",
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
    "autoscaling/v1": "HorizontalPodAutoscaler",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "batch/v1": "CronJob Job",
    "discovery.k8s.io/v1": "EndpointSlice",
    "networking.k8s.io/v1": "Ingress IngressClass NetworkPolicy",
    "node.k8s.io/v1": "RuntimeClass",
    "policy/v1": "PodDisruptionBudget",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "scheduling.k8s.io/v1": "PriorityClass",
    "storage.k8s.io/v1": "CSIDriver StorageClass",
}
_REMOVED_IN = {
    **dict.fromkeys(("apps/v1beta1", "apps/v1beta2"), "1.16"),
    **dict.fromkeys(("extensions/v1beta1", "scheduling.k8s.io/v1beta1", "networking.k8s.io/v1beta1"), "1.22"),
    **dict.fromkeys(("policy/v1beta1", "batch/v1beta1", "autoscaling/v2beta1", "node.k8s.io/v1beta1"), "1.25"),
    "autoscaling/v2beta2": "1.26",
}
_ASKS_FOR = re.compile(rb'(APIVersions\.Has +")([a-z0-9.]+/v\w+)(?=")')
_CRD = re.compile(r"""^kind: *["']?CustomResourceDefinition""", re.MULTILINE)
_GROUP = re.compile(r"""\bgroup: *["']?([\w-]+\.[\w.-]+)""")
_KIND = re.compile(r"""\bnames:(?s:.{0,1000}?)\bkind: *["']?(\w+)""")
_VERSION = re.compile(r"""\bname: *["']?(v[0-9]+(?:(?:alpha|beta)[0-9]+)?)\b""")

Resource = tuple[str, str]
"""An API version and a kind."""


def arguments(tree: Tree, release: Release, chart: Chart) -> Iterator[str]:
    """Only what the chart can ask about, so that an unrelated change does not render it again."""
    if "KubeVersion" in chart.text and (version := release.kube_version or _cluster_version(tree)):
        yield f"--kube-version={version}"
    served = set(release.api_versions)
    if "APIVersions" in chart.text:
        custom = tree.once(("resources", len(tree.documents), len(tree.jobs)), lambda: _custom_resources(tree))
        asked = {group for group in {version.partition("/")[0] for version, _ in custom} if group in chart.text}
        resources = [(version, kind) for version, kinds in _BUILT_IN.items() for kind in kinds.split()]
        resources += (each for each in custom if each[0].partition("/")[0] in asked)
        served.update(name for version, kind in resources for name in (version, f"{version}/{kind}"))
    if served:
        yield f"--api-versions={','.join(sorted(served))}"


def without_removed_apis(tree: Tree, release: Release, chart: Chart) -> dict[str, bytes]:
    """The chart's files. No flag takes a version off helm's own list, so the question is changed instead."""
    if "APIVersions" not in chart.text:
        return chart.files
    version = parse_version(release.kube_version or _cluster_version(tree))

    def answered(asked: re.Match[bytes]) -> bytes:
        removed_in = parse_version(_REMOVED_IN.get(asked[2].decode()))
        return asked[1] + b"removed" if removed_in and not (version and version < removed_in) else asked[0]

    return {name: _ASKS_FOR.sub(answered, content) for name, content in chart.files.items()}


def _cluster_version(tree: Tree) -> str:
    def read() -> str:
        of_pools = tree.workspace.read_kubernetes_version
        version = of_pools(tree.documents, tree.cluster) if of_pools else parse_version(tree.cluster.kubernetes_version)
        return f"{version}.0" if version else ""

    return tree.once(("Kubernetes version", len(tree.documents)), read)


def _custom_resources(tree: Tree) -> set[Resource]:
    """Those that the repository or a chart defines, and those in use, whose definitions must come from somewhere."""
    found = {(each.api_version, each.kind) for each in tree.documents if "." in each.group}
    found |= tree.once("written definitions", lambda: _written_definitions(tree))
    for job in list(tree.jobs.values()):
        if isinstance(job, Release):
            with suppress(RenderError):
                files = release_chart(tree, job)
                found |= _chart_definitions(tree, files) if files else set()
    return {each for each in found if re.fullmatch(r"[\w.-]+/\w+/\w+", "/".join(each))}


def _written_definitions(tree: Tree) -> set[Resource]:
    folders = map(str, tree.cluster.paths or (tree.root,))
    files = (file for folder in folders for file in tree.files_under(folder) or [folder])
    return {each for file in files if file.endswith((".yaml", ".yml")) for each in _defined(tree.plain.read(file).text)}


def _chart_definitions(tree: Tree, chart: ChartFiles) -> set[Resource]:
    def read() -> set[Resource]:
        texts = (content.decode(errors="replace") for content in chart.files.values() if b"CustomResourceD" in content)
        return {each for text in texts for each in _defined(text)}

    return tree.once(("definitions", chart), read)


def _defined(text: str) -> Iterator[Resource]:
    """By patterns, since definitions run to megabytes and may be templates."""
    for part, _ in split(text) if "CustomResourceDefinition" in text else ():
        if _CRD.search(part) and (group := _GROUP.search(part)) and (kind := _KIND.search(part)):
            yield from ((f"{group[1]}/{version}", kind[1]) for version in _VERSION.findall(part))
