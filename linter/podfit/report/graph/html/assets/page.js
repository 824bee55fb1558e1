// The filters, the tabs and the theme.
const VIEWS = ["matrix", "pools", "findings"];
const NO_NAMESPACE = "(not stated)";
const VERDICT_FILTERS = {
  all: ["All", () => true],
  no: ["Cannot land", (workload, pools) => verdictOn(workload, pools) === "no"],
  unknown: ["Unknown", (workload, pools) => verdictOn(workload, pools) === "unknown"],
  yes: ["Can land", (workload, pools) => verdictOn(workload, pools) === "yes"],
  short: ["Short of replicas", (workload) => workload.short !== null],
  findings: ["Has findings", (workload) => workload.findings.length > 0],
};
const filters = Object.fromEntries(["search", "cluster", "namespace", "verdict"].map((id) => [id, byId(id)]));
const details = byId("details");
const matrix = new Matrix(byId("matrix"), showDetails);
let view = "matrix";

const currentCluster = () => data.clusters[filters.cluster.selectedIndex];
const namespaceOf = (item) => item.namespace ?? NO_NAMESPACE;

function showDetails(workload, pool) {
  if (workload && pool) fill(details, cellDetails(workload, pool, choose));
  else if (workload) fill(details, workloadDetails(workload, choose));
  else fill(details, pool ? poolDetails(pool) : h("p.empty", "Nothing is chosen."));
  details.scrollTop = 0;
}

/** Shows a workload or a cell, and clears the filters if they hide it. */
function choose(workload, pool) {
  view = "matrix";
  update();
  if (!matrix.workloads.includes(workload) || (pool && !matrix.pools.includes(pool))) clearFilters();
  matrix.moveTo(matrix.workloads.indexOf(workload), matrix.pools.indexOf(pool));
  matrix.element.focus();
}

function clearFilters() {
  filters.search.value = "";
  filters.namespace.selectedIndex = filters.verdict.selectedIndex = 0;
  update();
}

function filtered(cluster) {
  const terms = filters.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const words = terms.filter((term) => !term.startsWith("pool:"));
  const poolWords = terms.filter((term) => term.startsWith("pool:")).map((term) => term.slice("pool:".length));
  const isNamed = (pool, word) => pool.name.toLowerCase().includes(word);
  const matches = (item) => words.every((word) => item.words.includes(word))
    && (!filters.namespace.selectedIndex || namespaceOf(item) === filters.namespace.value);
  const columns = cluster.pools.filter((pool) => !poolWords.length || poolWords.some((word) => isNamed(pool, word)));
  const [, hasVerdict] = VERDICT_FILTERS[filters.verdict.value];
  const findings = data.findings.filter((finding) => !finding.cluster || finding.cluster === cluster.name);
  return {
    columns,
    matrix: [cluster.workloads.filter((each) => matches(each) && hasVerdict(each, columns)), cluster.workloads, "workload"],
    pools: [columns.filter((pool) => words.every((word) => isNamed(pool, word))), cluster.pools, "pool"],
    findings: [findings.filter(matches), findings, "finding"],
  };
}

function update() {
  const cluster = currentCluster();
  const found = filtered(cluster);
  for (const name of VIEWS) {
    const tab = byId(`tab-${name}`);
    tab.setAttribute("aria-selected", name === view);
    tab.tabIndex = name === view ? 0 : -1;
    tab.lastChild.textContent = number(found[name][1].length);
    byId(`view-${name}`).hidden = name !== view;
  }
  filters.verdict.disabled = view !== "matrix";
  filters.namespace.disabled = view === "pools";
  const [items, all, noun] = found[view];
  byId("shown").textContent = (items.length < all.length ? `${number(items.length)} of ` : "") + counted(all.length, noun);
  const clear = () => {
    clearFilters();
    filters.search.focus();
  };
  const nothing = all.length ? [`No ${noun} matches. `, link("Clear the filters", clear)] : `No ${noun} was found.`;
  if (view === "matrix") {
    matrix.show(items, found.columns);
    fill(byId("no-rows"), nothing);
    byId("no-rows").hidden = items.length > 0;
  } else if (view === "pools") {
    const cards = items.map((pool) => h("article.card", poolDetails(pool)));
    fill(byId("view-pools"), items.length ? h("div.cards", cards) : h("p.card.empty", nothing));
  } else {
    fill(byId("view-findings"), findingsView(items, cluster, choose));
  }
}

function openCluster() {
  const cluster = currentCluster();
  const before = filters.namespace.value;
  const namespaces = [...new Set(cluster.workloads.map(namespaceOf))].sort();
  fill(filters.namespace, h("option", { value: "" }, "All"), namespaces.map((value) => h("option", { value }, value)));
  if (namespaces.includes(before)) filters.namespace.value = before;
  const [gap, ...others] = cluster.gaps;
  byId("partial").hidden = cluster.complete;
  fill(byId("partial"), h("b", "There may be more pools"), gap && `: ${gap}`,
    others.length > 0 && ` (and ${counted(others.length, "other sign")}; podfit pools lists them)`, ".");
  update();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
}

function showView(name) {
  view = name;
  update();
  byId(`tab-${name}`).focus();
}

for (const name of VIEWS) byId(`tab-${name}`).addEventListener("click", () => showView(name));
byId("tabs").addEventListener("keydown", ({ key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) showView(VIEWS.at((VIEWS.indexOf(view) + step) % VIEWS.length));
});
filters.cluster.addEventListener("change", openCluster);
for (const id of ["search", "namespace", "verdict"]) filters[id].addEventListener("input", update);
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  let next;
  if (key === "/" && !target.matches("input, select")) next = filters.search;
  else if (key === "Enter" && target === matrix.element) next = details;
  else if (key === "Escape" && details.contains(target)) next = matrix.element;
  else if (key === "Enter" && target === filters.search) next = view === "matrix" ? matrix.element : byId(`view-${view}`);
  if (!next || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  next.focus();
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
setTheme(prefersDark.matches);

byId("totals").textContent = capitalised(data.totals);
fill(byId("coverage"), `Checked: ${data.coverage}. `,
  data.unchecked.length > 0 && link("What was not checked", () => {
    showView("findings");
    byId("view-findings").querySelector(".column").lastChild.scrollIntoView();
  }));
fill(filters.cluster, data.clusters.map((cluster) => h("option", cluster.name)));
fill(filters.verdict, Object.entries(VERDICT_FILTERS).map(([value, [title]]) => h("option", { value }, title)));
openCluster();
