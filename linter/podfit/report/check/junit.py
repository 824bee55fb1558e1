"""JUnit XML: errors and warnings fail, notes pass with their text, and what went unchecked is skipped."""

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report
from podfit.report.check import summary
from podfit.report.check.details import account
from podfit.report.check.paths import from_root
from podfit.report.escaping import for_terminal


def render(report: Report) -> str:
    coverage, rooted = report.coverage, from_root(report)
    suite = Element("testsuite", name="podfit")
    names: Counter[str] = Counter()

    def case(classname: str, name: str, file: str = "") -> Element:
        # GitLab keeps only the first of two cases with one name.
        names[name] += 1
        name += f" ({names[name]})" if names[name] > 1 else ""
        element = SubElement(suite, "testcase", classname=for_terminal(classname), name=for_terminal(name), time="0")
        if file:
            element.set("file", for_terminal(rooted(file)))
        return element

    for result in report.results:
        span = result.place.span
        name = f"{result.rule}: {result.object or span.file or result.cluster}"
        element = case(f"podfit.{result.rule}", summary.in_cluster(name, result.cluster, coverage), span.file)
        lines = account(result, coverage, rooted)
        if span.file:
            element.set("line", str(span.line))
            lines.insert(1, f"at {replace(span, file=rooted(span.file)).position}")
        if result.severity is Severity.NOTE:
            body = SubElement(element, "system-out")
        else:
            body = SubElement(element, "failure", type=str(result.severity), message=for_terminal(lines[0]))
        body.text = "\n".join(map(for_terminal, lines))
    for skipped in coverage.skipped:
        element = case("podfit.coverage", f"skipped: {skipped.file}", skipped.file)
        SubElement(element, "skipped", message=for_terminal(skipped.reason))
    for undecided in coverage.undecided:
        name = summary.in_cluster(f"undecided: {undecided.object or undecided.cluster}", undecided.cluster, coverage)
        SubElement(case("podfit.coverage", name), "skipped", message=for_terminal(undecided.reason))
    if not report.results:
        SubElement(case("podfit", "no findings"), "system-out").text = for_terminal(summary.coverage_line(coverage))

    root = Element("testsuites", name="podfit")
    root.append(suite)
    for attribute, path in (("tests", "*"), ("failures", "*/failure"), ("errors", "*/error"), ("skipped", "*/skipped")):
        for element in (root, suite):
            element.set(attribute, str(len(suite.findall(path))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
