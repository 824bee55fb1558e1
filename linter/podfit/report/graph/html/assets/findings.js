// Findings, and what went unchecked.
function drawFinding(finding, extra) {
  const element = h("details.finding",
    h("summary",
      h("span", h(`span.badge.${finding.severity}`, finding.severity), h("code", finding.rule)),
      h("span", finding.message)));
  const body = () => h("div",
    finding.places.map(([line, caption]) => source(lineAt(line), caption) ?? (caption && h("p", caption))),
    finding.details.map(([heading, text, yaml]) => [
      h("p", heading && h("b", `${capitalised(heading)}: `), texts[text]),
      yaml.length > 0 && h("pre", yaml.join("\n")),
    ]),
    extra?.());
  element.addEventListener("toggle", () => element.append(body()), { once: true });
  return element;
}

const findingsSection = (subject) => subject.findings.length > 0
  && section("Findings", h("div", findingsOf(subject).map((finding) => drawFinding(finding))));

function findingsView(findings, cluster, choose) {
  const links = (finding) => () => cluster.workloads
    .filter((workload) => findingsOf(workload).includes(finding))
    .slice(0, 5)
    .map((workload) => h("p", link(`Show ${fullName(workload)} on the map`, () => choose(workload, null))));
  const unchecked = ([heading, text]) => h("p", h("b", `${capitalised(heading)}: `), text);
  return h("div.column",
    findings.length > 0
      ? paged(h("div.card", h("h3", "Findings")), findings, 100, (finding) => drawFinding(finding, links(finding)))
      : h("p.card.empty", data.findings.length ? "No finding matches these filters." : "No findings."),
    data.unchecked.length > 0 && paged(h("div.card.stack", h("h3", "Not checked")), data.unchecked, 20, unchecked));
}
