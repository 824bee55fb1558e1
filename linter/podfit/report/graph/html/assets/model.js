// Unpacks the tables that data.py writes.
const data = JSON.parse(byId("data").textContent);
const { texts } = data;

function lineAt(index) {
  if (index === null) return null;
  const [file, number, before, marked, after] = data.lines[index];
  return { file: texts[file], number, before: texts[before], marked: texts[marked], after: texts[after] };
}

/** `slot` picks the pod's side from the workload's own `fields`. */
const reasons = data.reasons.map(([text, kind, verdict, slot, other]) => ({ text: texts[text], kind, verdict, slot, other }));
const cells = data.cells.map(([verdict, indexes]) => ({ verdict, reasons: indexes.map((index) => reasons[index]) }));
const choices = data.choices.map(([rank, pool, capacityType, why]) => ({ rank, pool, capacityType, why }));

const cellOf = (workload, pool) => cells[data.rows[workload.row][pool.index]];
const spillOf = (workload) => data.spills[workload.spill].map((index) => choices[index]);
const findingsOf = (subject) => subject.findings.map((index) => data.findings[index]);
const fullName = (workload) => (workload.namespace ? `${workload.namespace}/` : "") + workload.name;

/** The best verdict on these pools. With all of them in view, a workload that no pool can judge is still unknown. */
function verdictOn(workload, pools) {
  if (pools.length === workload.cluster.pools.length) return workload.verdict;
  const verdicts = pools.map((pool) => cellOf(workload, pool).verdict);
  return ["yes", "unknown"].find((verdict) => verdicts.includes(verdict)) ?? "no";
}

const urgency = (workload) => (workload.verdict === "no" ? 0 : workload.short ? 1 : 2);

for (const cluster of data.clusters) {
  cluster.pools.forEach((pool, index) => Object.assign(pool, { index, cluster }));
  for (const workload of cluster.workloads) {
    workload.cluster = cluster;
    workload.words = `${workload.kind}/${fullName(workload)} ${lineAt(workload.line)?.file ?? ""}`.toLowerCase();
  }
  cluster.workloads.sort((one, other) => urgency(one) - urgency(other));
}
for (const finding of data.findings) {
  const file = lineAt(finding.places[0][0])?.file ?? "";
  finding.words = `${finding.severity} ${finding.rule} ${finding.message} ${file}`.toLowerCase();
}
