"""Advice about a chart's output, in the keys of its values: the user cannot edit the output."""

import re
from dataclasses import replace
from textwrap import dedent, indent

from podfit.model.location import KeyPath, dotted
from podfit.model.reporting.findings import Finding
from podfit.sources.renderers.helm.templates import PROBES, TemplateOrigin


def in_values_keys(finding: Finding) -> Finding:
    origin = finding.subject.ref.origin if finding.subject else None
    if not (isinstance(origin, TemplateOrigin) and origin.setter and origin.release):
        return finding
    advice, _, yaml = finding.advice.rstrip().partition("\n")
    first, _, body = dedent(yaml).partition(":")
    at = finding.at.path if finding.at.origin is origin else ()
    field = first if first in PROBES else next((str(step) for step in reversed(at) if step in PROBES), "")
    evidence = (*finding.evidence, f"it comes from the chart's {origin.source}")
    if not field:
        return replace(finding, evidence=evidence)
    if (key := origin.setter(field)) is None:
        advice = f"podfit found no value of the chart that sets {field}, so use a post-renderer. {finding.advice}"
    elif field == first:
        advice = re.sub("(add to|give) its pod spec", "add this", advice).rstrip(":")
        advice = f"{advice}, in the release's values:\n{_nested(key, body)}"
    else:
        advice = f"{advice} The value {dotted(key)} sets it." + (f"\n{yaml}" if yaml else "")
    return replace(finding, evidence=evidence, advice=advice)


def _nested(key: KeyPath, body: str) -> str:
    text = f"{key[-1]}:{body}"
    for step in reversed(key[:-1]):
        text = f"{step}:\n{indent(text, '  ')}"
    return text
