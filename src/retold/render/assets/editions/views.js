// The views of the review app. Each takes the parts of its address, and resolves to what it shows.

const app = { hrefOf: (side, unit) => `#unit/${side}/${unit}`, decorate };
const get = (view, values) => call("GET", `/page/${view}?${new URLSearchParams(values)}`);
const drawn = (rows, folded = true) => rows.map((row) => rowElement(row, app, folded));
const hint = (text) => h("p", { class: "hint" }, text);
const go = (...parts) => (location.hash = parts.join("/"));
const encoded = (text) => encodeURIComponent(text.toWellFormed());

function searchForm(text, label, submit, ...others) {
  const input = h("input", { type: "search", value: text, placeholder: label, "aria-label": label, dir: "auto" });
  const form = h("form", { class: "controls", onsubmit: (event) => {
    event.preventDefault();
    input.blur();
    submit(encoded(input.value));
  } }, input, others, h("button", {}, "Search"));
  return form;
}

function decisionName({ numbers, a, b }, linked = true) {
  return [a, b].flatMap((id, side) => {
    if (!id) return [];
    const [unit, dash] = [numbers[side], side && a ? " – " : ""];
    if (unit === null) return [dash, id];
    return [dash, linked ? h("a", { href: app.hrefOf(side, unit) }, placeOf(side, unit)) : placeOf(side, unit)];
  });
}

const VIEWS = {
  async parallel(side = 0, unit = 0) {
    const page = await get("parallel", { side, unit });
    return { here: page.items, place: `${side}/${unit}`, content: [drawn(page.items, false), paging(page, "row", (place) => go("parallel", place))] };
  },

  async queue(number = 0) {
    const page = await get("queue", { page: number });
    return { content: [
      hint(page.total ? "The links that nobody has confirmed, the least certain first." : "Every link has been decided."),
      drawn(page.items), paging(page, "link", (other) => go("queue", other))] };
  },

  async unit(side = 0, unit = 0, text = "") {
    const page = await get("unit", { side, unit, text });
    const section = (title, rows, otherwise = null) =>
      (rows.length || otherwise) && h("section", { "aria-label": title }, h("h2", {}, title), rows.length ? drawn(rows) : hint(otherwise));
    return { here: [page.unit], content: [
      h("p", { class: "hint" }, h("a", { href: `#parallel/${side}/${unit}` }, "← In the parallel text")),
      h("div", { class: "whole" }, drawn([page.unit])),
      searchForm(text, `Find a unit of ${"BA"[side]} to link: a phrase, an id, or ${"BA"[side]} 12`, (other) => go("unit", side, unit, other)),
      text && section("Found", page.found, "Nothing was found."),
      section("Links", page.links, "It has none."),
      section("Proposals", page.proposals, "No other unit is like it."),
      section("Rejected", page.rejected)] };
  },

  async search(among = "all", number = 0, text = "") {
    const page = await get("search", { text, among, page: number });
    const choices = { all: "all units", unlinked: "dropped and added units", noted: "units with notes" };
    const choice = h("select", { "aria-label": "Among", onchange: () => choice.form.requestSubmit() },
      Object.entries(choices).map(([value, label]) => h("option", { value, selected: value === among }, label)));
    const asks = text || among !== "all";
    return { typing: !asks, content: [
      searchForm(text, "A phrase in any spelling, an id, or A 12", (other) => go("search", choice.value, 0, other), choice),
      text && !page.total && hint("Search looks for whole words, in the order given."),
      asks && [...drawn(page.items), paging(page, "unit", (other) => go("search", among, other, encoded(text)))]] };
  },

  async history(which = "all", number = 0) {
    const page = await get("history", { page: number, troubled: which === "changed" });
    const troubles = { gone: "A unit is no longer there.", edited: "A unit’s text has changed since." };
    const rows = page.items.map((entry) => h("tr", { class: entry.stands || entry.undoes ? null : "void" },
      h("td", {}, new Date(entry.when).toLocaleString()), h("td", {}, h("bdi", {}, entry.who)),
      h("td", {}, entry.undoes ? `undid a ${entry.field}` : entry.action), h("td", {}, decisionName(entry)),
      h("td", { dir: "auto" }, entry.field === "note" && entry.value, entry.trouble && h("small", { class: "warning" }, troubles[entry.trouble]))));
    const heads = ["When", "Who", "Decision", "About", "Note"].map((title) => h("th", { scope: "col" }, title));
    const only = h("input", { type: "checkbox", checked: which === "changed", onchange: () => go("history", only.checked ? "changed" : "all") });
    return { content: [
      h("p", { class: "hint" }, h("label", {}, only, " Only those whose units have changed or gone")),
      h("div", { class: "scrolls" }, h("table", { class: "listing" }, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows))),
      paging(page, "decision", (other) => go("history", which, other))] };
  },
};
