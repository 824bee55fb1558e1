"""Files that bear on placement but hold no whole object. They go under coverage, and are never judged."""

import re
from dataclasses import replace
from typing import Any

from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.model.kinds import kind_of
from podfit.sources import sniffing
from podfit.sources.documents import Document
from podfit.sources.files.walk import PROGRAMS, TEMPLATES
from podfit.sources.text.deployable import is_prose_or_data
from podfit.sources.text.spellings import CUE
from podfit.sources.text.statements import statements_in
from podfit.sources.yaml.manifests import TEMPLATE, unread

NOT_YAML = (*TEMPLATES, *PROGRAMS)
HELMFILE = "a helmfile that is not rendered"
_GENERATED = Remedy(
    "unrendered-template",
    "templates or programs that make manifests were not rendered",
    "Give the cluster a `render` command in .podfit.yaml and pass --allow-exec, or add them to `exclude`.",
)

UNINSTALLED = "values or a patch that nothing here uses"
UNREAD_POOLS = "settings of node pools that nothing here reads"
_CUES = ("apiVersion", "AWS::", "releases:", "helmfiles:", "machine:", "clusterName:")
_COMMENT = re.compile(r"^[ \t]*#.*\n?", re.MULTILINE)
_HELMFILE = re.compile(r"^(?:releases|helmfiles):", re.MULTILINE)
_PROGRAM_WORKLOADS = re.compile(r"apiVersion|k8s\.io|(?:deployment|statefulSet|daemonSet)\.new|k\.libsonnet")
_PROGRAM_POOLS = re.compile(r"node_?(?:group|pool)s?\b|agentPool|karpenter", re.IGNORECASE)
_NODE_STACK = re.compile(r"AWS::AutoScaling::AutoScalingGroup(?s:.*?)(?:kubernetes\.io|k8s\.io)/cluster")


def hidden_in(name: str, text: str) -> list[Doubt]:
    """For a file that gave no object: what it may hide, if anything."""
    if name.endswith(PROGRAMS):
        pools, workloads = bool(_PROGRAM_POOLS.search(text)), bool(_PROGRAM_WORKLOADS.search(text))
        suffix = name.rpartition(".")[2]
        if suffix.endswith("sonnet"):
            return [unread_input(name, "Jsonnet that nothing here imports")] if workloads else []
        reason = f"podfit does not evaluate {suffix} files"
        return [unread_input(name, reason, pools, workloads)] if pools or workloads else []
    if not any(word in text for word in _CUES):
        return _by_spellings(name, text)
    text = _COMMENT.sub("", text)
    if "AWS::" in text and (sniffing.mentions_pools(text) or _NODE_STACK.search(text)):
        return [unread_input(name, "a CloudFormation stack that may define nodes", pools=True)]
    if ("chart" in text or "helmfile" in name) and _HELMFILE.search(text):
        return [unread_input(name, HELMFILE, objects=True)]
    if name.endswith(TEMPLATES) and (sniffing.is_manifest(text) or sniffing.is_talos(text)):
        return [] if sniffing.is_inert(text) else [unread(name, TEMPLATE, text)]
    is_list_of_objects = re.match(r'\s*\[\s*\{\s*"(?:apiVersion|kind)"', text)
    if (name.endswith(".json") and not is_list_of_objects) or sniffing.is_inert(text):
        return []
    if "apiVersion" in text and (sniffing.mentions_workloads(text) or sniffing.mentions_pools(text)):
        return [unread(name, "it holds Kubernetes objects inside something else", text)]
    return _by_spellings(name, text)


def _by_spellings(name: str, text: str) -> list[Doubt]:
    if name.endswith(".json") or is_prose_or_data(name) or not CUE.search(text):
        return []
    aspects = {each.aspect for each in statements_in(name, text.split("\n")) if each.aspect}
    if all(each.is_of_nodes for each in aspects):
        return [unread_input(name, UNREAD_POOLS)] if aspects else []
    return [unread_input(name, UNINSTALLED, objects=True)]


def is_generated(skipped: Doubt) -> bool:
    """It is a template or a program, which a `render` command would cover."""
    return skipped.reason == TEMPLATE or skipped.reason.startswith("podfit does not evaluate")


def with_remedy(skipped: Doubt) -> Doubt:
    return replace(skipped, remedy=_GENERATED) if is_generated(skipped) and not skipped.remedy else skipped


def is_partial(document: Document) -> bool:
    """It lacks what every whole object of its kind has, as a patch does."""
    spec: Any = document.data.get("spec")
    if "$patch" in document.data:
        return True
    required = kind_of(document.api_version, document.kind).required.split()
    if not required:
        return False
    if not isinstance(spec, dict):
        # With a further key, its `spec` is more likely misspelt.
        return spec is None and document.data.keys() <= {"apiVersion", "kind", "metadata", "spec", "status"}
    if any(key not in spec for key in required):
        return True
    for key in ("jobTemplate", "spec", "template", "spec"):
        spec = spec.get(key, spec) if isinstance(spec, dict) else None
    if document.kind == "NodePool":
        return isinstance(spec, dict) and "nodeClassRef" not in spec
    return document.kind.endswith("Job") and isinstance(spec, dict) and "restartPolicy" not in spec
