// The grid. Only the rows in view exist. Row -1 holds the pools' names, and column -1 the workloads'.
const ROW_HEIGHT = 30;
const SPARE_ROWS = 6;
const WIDE_COLUMN = 92;
const DENSE_COLUMN = 30;
const KEPT_ENDING = 7;
const KINDS = { gap: "unread", daemon: "DaemonSet" };

function statusBadge(workload) {
  if (workload.verdict === "no") {
    return workload.cluster.complete ? h("span.badge.error", "nowhere") : h("span.badge.warning", "no known pool");
  }
  if (workload.short) return h("span.badge.warning", `${workload.short[0]} of ${workload.short[1]} fit`);
  const findings = findingsOf(workload);
  const level = findings[0]?.severity;
  if (level && level !== "note") {
    return h(`span.badge.${level}`, counted(findings.filter((each) => each.severity === level).length, level));
  }
  return workload.verdict === "unknown" && h("span.badge.unknown", "unknown");
}

/** A long name is cut in the middle: names often differ only in their ending. */
function rowLabel({ namespace, name }) {
  const letters = [...name];
  const ending = letters.length > 2 * KEPT_ENDING ? letters.splice(-KEPT_ENDING) : [];
  return h("span.label",
    namespace && h("span.muted", `${namespace}/`),
    h("b", letters.join("")),
    ending.length > 0 && h("b.ending", ending.join("")));
}

class Matrix {
  workloads = [];
  pools = [];
  row = 0;
  column = -1;
  drawn = new Map();

  constructor(element, onChoose) {
    Object.assign(this, { element, onChoose });
    this.head = h("div.head", { role: "row", "aria-rowindex": 1 });
    this.body = h("div.body", { role: "rowgroup" });
    element.append(this.head, this.body);
    element.style.setProperty("--row", `${ROW_HEIGHT}px`);
    element.addEventListener("scroll", () => this.drawRows());
    element.addEventListener("keydown", (event) => this.onKey(event));
    element.addEventListener("click", ({ target }) => {
      const place = target.closest("[data-place]")?.dataset.place;
      if (place) this.moveTo(...place.split(",").map(Number));
    });
    new ResizeObserver(() => this.layOut()).observe(element, { box: "border-box" });
  }

  /** Keeps the choice if it is still in view. */
  show(workloads, pools) {
    const row = workloads.indexOf(this.workloads[this.row]);
    const column = pools.indexOf(this.pools[this.column]);
    Object.assign(this, { workloads, pools, dense: null });
    this.element.setAttribute("aria-rowcount", workloads.length + 1);
    this.element.setAttribute("aria-colcount", pools.length + 1);
    this.element.style.setProperty("--columns", pools.length);
    this.body.style.height = `${workloads.length * ROW_HEIGHT}px`;
    fill(this.head,
      h("div.name", { role: "columnheader" }, "Workload",
        pools.length > 0 && h("small", { "aria-hidden": true }, "cpu", h("br"), "memory")),
      pools.map((pool, index) => h("div.pool", this.place(-1, index, "columnheader", pool.name),
        h("b", pool.heading), smallBars(pool))));
    this.layOut();
    this.moveTo(Math.max(row, 0), column);
  }

  place(row, column, role, title) {
    return { role, title, id: `at${row},${column}`, "data-place": `${row},${column}` };
  }

  /** Columns are wide enough for words if all of them fit that way. */
  layOut() {
    if (!this.head.firstChild || !this.element.offsetWidth) return;
    const dense = this.head.firstChild.offsetWidth + this.pools.length * WIDE_COLUMN > this.element.offsetWidth;
    if (dense !== this.dense) {
      this.dense = dense;
      this.element.classList.toggle("dense", dense);
      this.element.style.setProperty("--column", `${dense ? DENSE_COLUMN : WIDE_COLUMN}px`);
      this.drawn.clear();
      fill(this.body);
    }
    this.drawRows();
  }

  drawRows() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.workloads.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    const wanted = new Set(Array.from({ length: end - first }, (_, index) => first + index));
    // The chosen row stays, for a screen reader's sake.
    if (this.workloads[this.row]) wanted.add(this.row);
    for (const [index, row] of this.drawn) {
      if (!wanted.has(index)) {
        row.remove();
        this.drawn.delete(index);
      }
    }
    let next = null;
    for (const index of [...wanted].sort((one, other) => other - one)) {
      if (!this.drawn.has(index)) this.drawn.set(index, this.body.insertBefore(this.drawRow(index), next));
      next = this.drawn.get(index);
    }
    this.markChoice();
  }

  drawRow(index) {
    const workload = this.workloads[index];
    const drawCell = (pool, column) => {
      const { verdict, reasons } = cellOf(workload, pool);
      const kinds = reasons.filter((each) => each.verdict === verdict).map((each) => KINDS[each.kind] ?? each.kind);
      const words = [...new Set(kinds)].join(", ");
      return h("div.cell", this.place(index, column, "gridcell", `${OUTCOMES[verdict]} ${pool.name}${words && `: ${words}`}`),
        mark(verdict), !this.dense && words && h("span", words));
    };
    const row = h(workload.verdict === "no" ? "div.row.stranded" : "div.row", { role: "row", "aria-rowindex": index + 2 },
      h("div.name", this.place(index, -1, "rowheader", `${workload.kind} ${fullName(workload)}`),
        rowLabel(workload), statusBadge(workload)),
      this.pools.map(drawCell));
    row.style.top = `${index * ROW_HEIGHT}px`;
    return row;
  }

  markChoice() {
    const cell = byId(`at${this.row},${this.column}`);
    if (cell && cell === this.chosen) return;
    this.chosen?.removeAttribute("aria-selected");
    for (const each of this.element.querySelectorAll(".current")) each.classList.remove("current");
    this.chosen = cell;
    if (!cell) return this.element.removeAttribute("aria-activedescendant");
    cell.setAttribute("aria-selected", true);
    this.element.setAttribute("aria-activedescendant", cell.id);
    this.drawn.get(this.row)?.classList.add("current");
    if (this.column >= 0) this.head.children[this.column + 1].classList.add("current");
  }

  moveTo(row, column) {
    const within = (value, least, count) => Math.min(Math.max(value, least), count - 1);
    // The corner is neither a workload nor a pool.
    this.row = within(row, this.pools.length ? -1 : 0, this.workloads.length);
    this.column = within(column, this.row < 0 && this.workloads.length ? 0 : -1, this.pools.length);
    this.reveal();
    this.drawRows();
    this.onChoose(this.workloads[this.row], this.pools[this.column]);
  }

  reveal() {
    const { element, head } = this;
    const nearest = (now, start, size, view) => Math.min(start, Math.max(now, start + size - view));
    if (this.row >= 0) {
      const view = element.clientHeight - head.offsetHeight;
      element.scrollTop = nearest(element.scrollTop, this.row * ROW_HEIGHT, ROW_HEIGHT, view);
    }
    if (this.column >= 0) {
      const [names, pool] = [head.firstChild.offsetWidth, head.children[this.column + 1]];
      element.scrollLeft = nearest(element.scrollLeft, pool.offsetLeft - names, pool.offsetWidth, element.clientWidth - names);
    }
  }

  onKey(event) {
    const { row, column } = this;
    const page = Math.max(1, Math.floor((this.element.clientHeight - this.head.offsetHeight) / ROW_HEIGHT) - 1);
    const far = event.ctrlKey || event.metaKey;
    const target = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [Math.max(row - page, 0), column],
      PageDown: [row + page, column],
      Home: [far ? 0 : row, -1],
      End: [far ? Infinity : row, Infinity],
    }[event.key];
    if (!target || event.altKey) return;
    event.preventDefault();
    this.moveTo(...target);
  }
}
