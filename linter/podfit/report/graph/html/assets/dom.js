// Building elements. Strings only ever become text nodes, so nothing from a manifest is parsed as markup.
const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("p.muted", {title: "..."}, "text")`; an attribute named `on...` is a listener. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const fill = (element, ...children) => element.replaceChildren(...present(children));
const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const mark = (verdict) => h(`i.mark.${verdict}`, { role: "img", "aria-label": verdict });
const link = (text, onclick) => h("button.link", { onclick }, text);
const section = (title, ...children) => present(children).length ? [h("h3", title), children] : null;
const facts = (pairs) => h("dl.facts", pairs
  .filter(([, value]) => value)
  .map(([name, value]) => [h("dt", capitalised(name)), h("dd", value)]));

function source(line, caption) {
  if (!line) return null;
  return h("figure.source",
    h("figcaption", h("b", caption), h("span", `${line.file}:${line.number}`)),
    h("pre", h("span.number", { "aria-hidden": true }, line.number),
      h("span", line.before, h("mark", line.marked), line.after)));
}

/** The first `step` items, and a button for the next. */
function paged(parent, items, step, draw) {
  let shown = 0;
  const more = h("button.button.more", {
    onclick() {
      const first = showNext()[0];
      (first.querySelector("summary, button") ?? parent.closest("[tabindex]")).focus();
    },
  });
  function showNext() {
    const next = items.slice(shown, shown += step).map(draw);
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.remove();
    parent.append(...next, ...(shown < items.length ? [more] : []));
    return next;
  }
  showNext();
  return parent;
}
