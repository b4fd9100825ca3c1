// Shows one of the page's views at a time, as the address says.

const RESULT_VIEWS = ["pair", "sources", "uses"];
let model = null;
let reading = null;
/** By view, the address at which the reader left it. */
const leftAt = new Map();
let leftHome = null;

const pathOf = (hash) => hash.split("?")[0];
const showsBoilerplate = () => address().query.get("boilerplate") !== "no";

function showOnly(id) {
  for (const main of document.querySelectorAll("body > main")) main.hidden = main.id !== id;
  reading = null;
  for (const main of document.querySelectorAll("main.reading")) main.replaceChildren();
  return byId(id);
}

/** A later report may have the two documents the other way round, and cut their passages elsewhere. */
function pairNamed([first, second, place]) {
  const named = (a, b) => model.pairs.find((pair) => pair.a.id === a && pair.b.id === b);
  const pair = named(first, second) ?? named(second, first);
  const offsets = place?.split("-").map(Number) ?? [];
  const [aStart, bStart] = pair?.a.id === first ? offsets : offsets.reverse();
  const distance = (passage) => Math.abs(passage.aStart - aStart) + Math.abs(passage.bStart - bStart);
  if (pair && pair.a.id !== first) amendAddress({ at: null, open: null, hit: null, from: null });
  return [pair, aStart >= 0 ? pair?.passages.reduce((x, y) => (distance(y) < distance(x) ? y : x)) : null];
}

/** Shows the pair or document that the address names. False if it names none. `home` is the way back. */
async function showResult({ view, parts, query }, home) {
  if (!RESULT_VIEWS.includes(view)) return false;
  const [pair, passage] = view === "pair" ? pairNamed(parts) : [];
  const doc = view !== "pair" && model.documents.find(({ id, isInput }) => id === parts[0] && isInput === (view === "sources"));
  if (!pair && !doc) {
    say("address", `The link names ${view === "pair" ? "a pair" : "a document"} that is not in this result: ${parts.slice(0, 2).join(" and ")}.`, "warning");
    return false;
  }
  if (!(await findHits())) return true;
  const origin = ["a", "b"].includes(query.get("from")) && pair && linkToDocument(pair[query.get("from")]);
  const back = origin ? { href: leftAt.get(origin) ?? origin, label: "← Sources" } : home;
  if (pair) openReading("pair", (root) => new PairView(root, pair, passage, back));
  else openReading("sources", (root) => new DocumentView(root, doc, back));
  return true;
}

/** Shows the element `id`, with the view that `make` puts into it. */
function openReading(id, make) {
  leftHome ??= { top: scrollY, focused: [...document.links].indexOf(document.activeElement) };
  reading = make(showOnly(id));
  if (isStepping) reading.input.focus();
  isStepping = false;
}

/** Shows the page's own element, where the reader left it. */
function showHome(id) {
  showOnly(id);
  if (leftHome && !history.state) history.replaceState({ top: leftHome.top }, "");
  document.links[leftHome?.focused]?.focus({ preventScroll: true });
  leftHome = null;
}

addEventListener("hashchange", ({ oldURL }) => leftAt.set(pathOf(new URL(oldURL).hash), new URL(oldURL).hash));
addEventListener("beforeprint", () => reading?.panes.forEach((pane) => pane.drawAll()));
addEventListener("keydown", (event) => {
  if (!reading) return;
  if (event.key === "Escape" && event.target === reading.input && !reading.input.value) reading.panes[0].element.focus();
  if (isTyped(event)) return;
  if (event.key === "Escape") go(reading.back.href);
  if (event.key === "/") (event.preventDefault(), reading.input.select());
  reading.pressed(event);
});
