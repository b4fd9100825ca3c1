// The keyboard shortcuts of the review app. They act on the selection, and never while somebody is typing.

const PAUSE_MILLISECONDS = 1000;
const ON_SELECTION = "jkcxnabp";

/** Selects the next or previous link or unit, and turns the page if there is none. */
async function step(direction) {
  const next = nextStop(direction);
  if (next) return select(next);
  const { page, hrefOfPage = hashOfPage } = shown;
  const other = page?.[direction > 0 ? "later" : "earlier"] ?? null;
  if (other === null) return;
  await visit(hrefOfPage(other));
  if (direction < 0) select(stops().at(-1));
}

/** Opens a view on the selection's unit: for a link, on the one of side `wanted`. */
function openSelected(view, wanted = 0) {
  const [thing, [a, b]] = [selectedThing(), idsOf(selectedThing())];
  const side = thing.side ?? wanted;
  return (a || b) && visit(hrefOf(view, ["AB"[side], [a, b][side]], view === "parallel" && thing.link ? { a, b } : {}));
}

/** Focuses the search field before its view has loaded, so that it gets the very next letter. */
function startSearch() {
  if (byId("seeking").hidden) {
    showField(SEEKS_ANYWHERE);
    inTurn(() => !shown.seeks && visit("#search"));
  }
  byId("sought").focus();
  byId("sought").select();
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  async c() {
    const thing = selectedThing();
    await judge(thing, "confirmed");
    if (viewName() === "parallel" && thing.link) await step(1);
  },
  x: () => judge(selectedThing(), "rejected"),
  n: () => writeNote(selectedThing()),
  a: () => openSelected("unit", 0),
  b: () => openSelected("unit", 1),
  p: () => openSelected("parallel"),
  q: () => viewName() !== "queue" && visit(tabOf("queue").hash),
  d: () => byId("differences").click(),
  u: () => undo(lastDecision),
  "?": () => byId("keys").showModal(),
};

// People type on after a field has lost the focus, and before it has got it. Their letters are no
// commands until they pause, press Escape, or click on a link or unit.
let typedAt = -Infinity;
const isField = (target) => target.matches?.("input:not([type=checkbox]), textarea");
addEventListener("focusout", ({ target }) => isField(target) && (typedAt = Date.now()));
addEventListener("click", ({ target }) => target.closest?.(".link, .unit") && (typedAt = -Infinity));

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape" && !document.querySelector("dialog[open]")) {
    event.preventDefault(); // which would empty a search field
    target.blur?.();
    typedAt = -Infinity;
  } else if (isTyped(event)) {
    if (isField(target)) typedAt = Date.now();
  } else if (Date.now() - typedAt < PAUSE_MILLISECONDS) {
    typedAt = Date.now();
  } else if (key === "/") {
    event.preventDefault();
    startSearch();
  } else if (Object.hasOwn(KEYS, key)) {
    event.preventDefault();
    if (key === "n") typedAt = Date.now();
    // A key that is held down may move on, but never decides.
    if (!event.repeat || "jk".includes(key)) inTurn(() => (!ON_SELECTION.includes(key) || isSelectionInView()) && KEYS[key]());
  }
});
byId("help").addEventListener("click", KEYS["?"]);
