// A pool's bars: from capacity, through reservations and DaemonSets, to requests.
const PARTS = {
  reserved: "Reserved",
  daemons: "DaemonSets",
  pinned: "Requests that can only land here",
  shared: "Requests that can also land elsewhere",
};

const leftOf = (bar) => bar.capacity - bar.reserved - bar.daemons - bar.pinned;

function amount(bar, thousandths) {
  const units = thousandths / 1000;
  if (!bar.bytes || !units) return number(units);
  return units < 2 ** 30 ? `${number(Math.round(units / 2 ** 20))} Mi` : `${number(Math.round(units / 2 ** 30 * 10) / 10)} Gi`;
}

function drawBar(bar) {
  let room = bar.capacity;
  const parts = Object.keys(PARTS).map((name) => {
    const size = Math.min(bar[name], room);
    room -= size;
    const part = h(`i.${name}`);
    part.style.width = `${(100 * size) / bar.capacity}%`;
    return size > 0 && part;
  });
  // The table of sums says the same in words.
  return h(leftOf(bar) < 0 ? "div.bar.over" : "div.bar", { "aria-hidden": true }, parts);
}

const smallBars = (pool) => ["cpu", "memory"].map((resource) => {
  const bar = pool.bars.find((each) => each.resource === resource);
  return bar ? drawBar(bar) : h("div.bar.unsized");
});

function capacity(pool) {
  const { bars } = pool;
  const row = (selector, title, cell) => h(selector, h("th", { scope: "row" }, title), bars.map(cell));
  const part = (name) => row("tr", [h(`i.swatch.${name}`), PARTS[name]], (bar) => h("td", amount(bar, bar[name])));
  const left = (bar) => leftOf(bar) < 0
    ? h("td.over", `${amount(bar, -leftOf(bar))} short`)
    : h("td", amount(bar, leftOf(bar)));
  return [
    bars.map((bar) => h("div.gauge", h("span.muted", bar.resource), drawBar(bar))),
    bars.length > 0 && h("table.sums",
      h("thead", h("tr", h("td"), bars.map((bar) => h("th", { scope: "col" }, bar.resource)))),
      h("tbody",
        row("tr", "Capacity", (bar) => h("td", amount(bar, bar.capacity))),
        ["reserved", "daemons", "pinned"].map(part),
        row("tr.total", "Left for other pods", left),
        part("shared"))),
    h("p.basis", pool.basis),
  ];
}
