// What is said about a cell, a workload or a pool. `choose(workload, pool)` moves there; either may be null.
const OUTCOMES = { yes: "Can land on", unknown: "May land on", no: "Cannot land on" };

const outcome = (verdict, text) => h(`p.outcome.${verdict}`, mark(verdict), text);
const workloadName = (workload) => [workload.namespace && h("span.muted", `${workload.namespace}/`), h("b", workload.name)];
const workloadTitle = (workload) => [h("p.eyebrow", workload.kind), h("h2", workloadName(workload))];
const workloadFacts = (workload) => facts([
  ["requests", texts[workload.requests]],
  ["replicas", texts[workload.replicas]],
  ["from", texts[workload.unit]],
]);

function cellDetails(workload, pool, choose) {
  const cell = cellOf(workload, pool);
  const reason = (each) => h("div.reason",
    h("p", each.verdict !== cell.verdict && h("span.muted", "Unknown: "), each.text),
    source(lineAt(workload.fields[each.slot]), "Workload"),
    source(lineAt(each.other), each.kind === "admission" ? "Admission" : "Pool"));
  return [
    workloadTitle(workload),
    outcome(cell.verdict, `${OUTCOMES[cell.verdict]} ${pool.name}`),
    cell.reasons.length > 0
      ? section(cell.verdict === "no" ? "Why not" : "What is unknown", paged(h("div.stack"), cell.reasons, 20, reason))
      : [workloadFacts(workload), source(lineAt(workload.line), "Workload"), source(lineAt(pool.line), "Pool")],
    findingsSection(workload),
    spillSection(workload, choose),
    section(`Capacity of ${pool.name}`, capacity(pool)),
  ];
}

function workloadDetails(workload, choose) {
  const { pools, nowhere } = workload.cluster;
  const having = (verdict) => pools.filter((pool) => cellOf(workload, pool).verdict === verdict);
  const blockers = (pool) => cellOf(workload, pool).reasons;
  const nearestFirst = having("no").sort((one, other) => blockers(one).length - blockers(other).length);
  const headline = {
    yes: `Can land on ${having("yes").length} of ${counted(pools.length, "pool")}`,
    unknown: pools.length ? "Whether it can land is unknown" : "No pool was found",
    no: `${capitalised(nowhere)}: ${workload.obstacle}`,
  }[workload.verdict];
  const onPool = (pool) => h("li", mark(cellOf(workload, pool).verdict), h("div",
    link(pool.name, () => choose(workload, pool)),
    blockers(pool).slice(0, 3).map((reason) => h("p.muted", reason.text)),
    blockers(pool).length > 3 && h("p.muted", `and ${blockers(pool).length - 3} more`)));
  const ranked = [...having("yes"), ...having("unknown"), ...nearestFirst];
  return [
    workloadTitle(workload),
    outcome(workload.verdict, headline),
    workloadFacts(workload),
    source(lineAt(workload.line), "Defined in"),
    findingsSection(workload),
    spillSection(workload, choose),
    pools.length > 0 && section("Pools", paged(h("ul.verdicts"), ranked, 12, onPool)),
  ];
}

function spillSection(workload, choose) {
  const order = spillOf(workload);
  const ranks = [...new Set(order.map((choice) => choice.rank))];
  const step = (choice) => {
    const pool = workload.cluster.pools[choice.pool];
    const tied = order.some((other) => other !== choice && other.rank === choice.rank);
    return h("li",
      h("span.rank", ranks.indexOf(choice.rank) + 1),
      h("span", link(pool.name, () => choose(workload, pool)), choice.capacityType && ` ${choice.capacityType}`),
      h("span.muted", choice.why, tied && ", tied"));
  };
  return order.length > 0 && section("Spill order for a new node", paged(h("ol.spill"), order, 8, step));
}

function poolDetails(pool) {
  const verdicts = pool.cluster.workloads.map((workload) => cellOf(workload, pool).verdict);
  const [sure, unsure] = ["yes", "unknown"].map((verdict) => verdicts.filter((each) => each === verdict).length);
  const takes = counted(sure, "workload") + (unsure ? `, and perhaps ${number(unsure)} more` : "");
  return [
    h("p.eyebrow", pool.kind),
    h("h2", pool.name),
    section("Capacity", capacity(pool)),
    facts([["takes", takes], ...pool.facts]),
    source(lineAt(pool.line), "Defined in"),
    findingsSection(pool),
  ];
}
