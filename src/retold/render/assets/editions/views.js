// The views of the review app. Each takes its address, and resolves to what it shows:
//
//     content    the elements
//     page       the server's page, if there are several; `hrefOfPage` leads to the others
//     here       the rows to outline on the map
//     start      the unit to open at, as `{ side, unit }`
//     seeks      the label of the search field, if the view has one

localKeys.add("among").add("number");

const unitHref = (side, id, keys = {}) => hrefOf("unit", ["AB"[side], id], keys);
const app = { hrefOf: unitHref, decorate };
const get = (view, values = {}) => call("GET", `page/${view}?${new URLSearchParams(values)}`);
const drawn = (rows, folds = true) => rows.map((row) => rowElement(row, app, folds));
const hint = (text) => h("p", { class: "hint" }, text);
const pager = (page, noun, hrefOfPage = hashOfPage) => paging(page, noun, (other) => go(hrefOfPage(other)));
const SEEKS_ANYWHERE = "A phrase in any spelling, an id, or A 12";

function decisionName({ numbers, a, b }, linked = true) {
  return [a, b].flatMap((id, side) => {
    if (!id) return [];
    const [unit, dash] = [numbers[side], side && a ? " – " : ""];
    if (unit === null) return [dash, id];
    return [dash, linked ? h("a", { href: unitHref(side, id) }, placeOf(side, unit)) : placeOf(side, unit)];
  });
}

const VIEWS = {
  /** The address names a unit by its id or, coming from the map, by its `number`. The id wins. */
  async parallel({ parts: [letter, id = ""], query }) {
    const [side, unitNumber] = [sideNamed(letter), indexAsked("number")];
    const page = await get("parallel", { side, unit: id, number: unitNumber });
    const unit = page.items.flatMap(({ units }) => units[side]).find((each) => (id ? each.id === id : each.number === unitNumber));
    const hrefOfPage = (place) => parallelHref(...place);
    const start = unit && (id || query.has("number")) ? { side, unit } : null;
    return { page, hrefOfPage, start, here: page.items, content: [drawn(page.items, false), pager(page, "row", hrefOfPage)] };
  },

  async queue() {
    const page = await get("queue", { page: indexAsked("page") });
    return { page, content: [
      hint(page.total ? "The links that nobody has confirmed, the least certain first." : "Every link has been decided."),
      drawn(page.items), pager(page, "link")] };
  },

  async unit({ parts: [letter, id = ""], query }) {
    const [side, text] = [sideNamed(letter), soughtText()];
    const { unit, found, links, proposals, rejected } =
      await get("unit", { side, unit: id, text, page: indexAsked("page"), partner: query.get("ba"[side]) ?? "" });
    const section = (title, rows, otherwise = null, ending = null) => (rows.length || otherwise) &&
      h("section", { "aria-label": title }, h("h2", {}, title), rows.length ? [drawn(rows), ending] : hint(otherwise));
    return { page: found, here: [unit], seeks: `Find a unit of ${"BA"[side]} to link: a phrase, an id, or ${"BA"[side]} 12`, content: [
      h("p", { class: "hint" }, h("a", { href: parallelHref(side, id) }, "← In the parallel text")),
      h("div", { class: "whole" }, drawn([unit])),
      text && section("Found", found.items, "Nothing was found.", pager(found, "unit")),
      section("Links", links, "It has none."),
      section("Proposals", proposals, "No other unit is like it."),
      section("Rejected", rejected)] };
  },

  async search() {
    const [text, among] = [soughtText(), byId("among").value || "all"];
    if (!text && among === "all") return { seeks: SEEKS_ANYWHERE, content: [] };
    const page = await get("search", { text, among, page: indexAsked("page") });
    return { page, seeks: SEEKS_ANYWHERE, content: [
      text && !page.total && hint("Search looks for whole words, in the order given."), drawn(page.items), pager(page, "unit")] };
  },

  async history({ parts: [which] }) {
    const page = await get("history", { page: indexAsked("page"), troubled: which === "changed" });
    const troubles = { gone: "A unit is no longer there.", edited: "A unit’s text has changed since." };
    const rows = page.items.map((entry) => h("tr", { class: entry.stands || entry.undoes ? null : "void" },
      h("td", {}, new Date(entry.when).toLocaleString()), h("td", {}, h("bdi", {}, entry.who)),
      h("td", {}, entry.undoes ? `undid a ${entry.field}` : entry.action), h("td", {}, decisionName(entry)),
      h("td", { dir: "auto" }, entry.field === "note" && entry.value, entry.trouble && h("small", { class: "warning" }, troubles[entry.trouble]))));
    const heads = ["When", "Who", "Decision", "About", "Note"].map((title) => h("th", { scope: "col" }, title));
    const only = h("input", { type: "checkbox", checked: which === "changed", onchange: () => go(hrefOf("history", only.checked ? ["changed"] : [])) });
    return { content: [
      h("p", { class: "hint" }, h("label", {}, only, " Only those whose units have changed or gone")),
      h("div", { class: "scrolls" }, h("table", { class: "listing" }, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows))),
      pager(page, "decision")] };
  },
};
