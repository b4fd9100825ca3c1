// The report's parallel text, a page at a time.

const { rows, overview, spellings } = JSON.parse(byId("data").textContent);
const A_PAGE = 50;
const ALIKE_LETTERS = ["uv", "ijy"];
const PLACE = /^([AB])\s*(\d[\d,.\s]*)$/i;
localKeys.add("kind");

/** By side and number: the unit, and the number of its row. */
const places = [[], []];
rows.forEach(({ units }, row) => units.forEach((some, side) => some.forEach((unit) => (places[side][unit.number] = { unit, row }))));
const placeNamed = (side, id) => places[side].find(({ unit }) => unit.id === id);
const app = { hrefOf: parallelHref };

function isOfKind({ units, links }, kind) {
  if (kind === "dropped" || kind === "added") return units[Number(kind === "added")].some((unit) => unit.unlinked);
  return !kind || links.some((link) => link.kind === kind || (kind === "moved" && link.moved));
}

let spellingGroups = null;

/** A word's spellings, including those in the editions that the linker takes for the same word. */
function spellingsOf(word) {
  spellingGroups ??= spellings.map((group) => group.split(" ").map((each) => wordsOf(each).join("")));
  return [...new Set([word, ...spellingGroups.filter((group) => group.includes(word)).flat()])];
}

/** By unit, the spans of the phrase; or none, for the unit that it names. Null if `goesOn` says no. */
async function hitsOf(phrase, goesOn) {
  const [, letter = "", digits] = phrase.match(PLACE) ?? [];
  const named = [0, 1].map((side) => placeNamed(side, phrase.replace(/^#/, "")));
  if (letter) named.push(places["AB".indexOf(letter.toUpperCase())][digits.replace(/\D/g, "") - 1]);
  const hits = new Map(named.filter(Boolean).map(({ unit }) => [unit, []]));
  for (const unfinished of [false, true]) {
    const pattern = !hits.size || !unfinished ? phrasePattern(phrase, { unfinished, alike: ALIKE_LETTERS, spellings: spellingsOf }) : null;
    for (const [n, { unit }] of (pattern ? places.flat() : []).entries()) {
      if (n % 200 === 0 && !(await goesOn())) return null;
      // EEBO has this sign where a line breaks a word.
      const spans = rangesFound(pattern, unit.text.replaceAll("∣", "\xad"));
      if (spans.length) hits.set(unit, spans);
    }
  }
  return hits;
}

let found = { phrase: "", hits: new Map() };
let shown = {};

/** Resolves to the element that the address leads to, if any. */
async function draw() {
  const goesOn = beginSearch();
  const [{ view, parts: [letter, id], query }, phrase] = [address(), soughtText().trim()];
  if (phrase !== found.phrase) {
    const hits = await hitsOf(phrase, goesOn);
    if (!hits) return;
    found = { phrase, hits };
  }
  const [{ hits }, kind] = [found, query.get("kind")];
  const hitsIn = ({ units }) => units.flat().reduce((sum, unit) => sum + (hits.has(unit) ? hits.get(unit).length || 1 : 0), 0);
  const chosen = rows.filter((row) => isOfKind(row, kind) && (!phrase || hitsIn(row)));
  const pages = Math.ceil(chosen.length / A_PAGE);
  const rowsOn = (page) => chosen.slice(page * A_PAGE, (page + 1) * A_PAGE);
  const counts = phrase ? Array.from({ length: pages }, (_, page) => rowsOn(page).reduce((sum, row) => sum + hitsIn(row), 0)) : null;

  const side = sideNamed(letter);
  const place = view === "parallel" && id && !kind && !phrase ? placeNamed(side, id) : null;
  if (place === undefined) say("address", `${letter} has no unit “${id}” in this report.`, "warning");
  const page = place ? Math.floor(place.row / A_PAGE) : Math.max(Math.min(indexAsked("page"), pages - 1), 0);
  const items = rowsOn(page);
  const withHits = ({ units, links }) => ({ units: units.map((some) => some.map((unit) => ({ ...unit, hits: hits.get(unit) }))), links });
  const turning = { earlier: page ? page - 1 : null, later: page + 1 < pages ? page + 1 : null };
  byId("map").replaceChildren(mapElement(overview, kind || phrase ? [] : items,
    (on, unit) => go(parallelHref(on, places[on][unit].unit.id))));
  byId("rows").replaceChildren(...items.map((row) => rowElement(withHits(row), app, Boolean(phrase))),
    paging({ first: page * A_PAGE, items, total: chosen.length, ...turning }, "row",
      (other) => go(hashOf({ ...parseAddress(hashOfPage(other)), view: "parallel", parts: [] }))));
  shown = { counts, page };
  const selected = place && document.querySelector(`[data-place="${side}/${place.unit.number}"]`);
  selected?.classList.add("selected");
  return showHit(stepper, counts, page) ?? selected;
}

/** A new search starts at its first hit. */
async function choose() {
  amendAddress({ q: byId("sought").value, page: null, hit: null }, []);
  const hit = await draw();
  byId("rows").scrollIntoView();
  reveal(hit, "nearest");
}

const isNewSearch = () => byId("sought").value.trim() !== found.phrase;
const stepper = hitStepper(byId("sought"), async (by) => {
  if (isNewSearch()) return choose();
  if (!shown.counts?.length) return;
  const isOnPage = stepHit(shown.counts, shown.page, by) === shown.page;
  reveal(isOnPage ? showHit(stepper, shown.counts, shown.page) : await draw());
});
byId("sought").after(stepper.element);

const controls = [
  bindControl(byId("sought"), "q", () => (isNewSearch() ? choose() : draw())),
  bindControl(byId("kind"), "kind", choose),
  bindControl(byId("differences"), "differences", () => {}),
];

onDrop(() => say("drop", "This report takes no files.", "warning"));
route(async ({ view, query }) => {
  const isNew = isNewStep();
  for (const setFromAddress of controls) setFromAddress();
  const target = (await draw()) ?? (query.has("page") && byId("rows"));
  if (isNew && target && view !== "about") reveal(target, target.matches(".hit") ? "center" : "start");
});
