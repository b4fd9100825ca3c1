// Ties the review app together: the address chooses the view, and keys act on the selection.

let turns = Promise.resolve();

/** One thing at a time, so that a key pressed early acts on what the one before it left. */
function inTurn(work) {
  turns = turns.then(attempting("review", work));
}

function showState({ overview, progress, warnings, undo: last, generation: linking }, here) {
  const decided = progress.confirmed + progress.rejected;
  byId("progress").replaceChildren(h("progress", { value: decided, max: decided + progress.open || 1, "aria-label": "Decided" }),
    `${number(progress.confirmed)} confirmed, ${number(progress.rejected)} rejected, ${number(progress.open)} open`);
  byId("warnings").replaceChildren(...warnings.map((warning) => h("p", { class: "notice" }, warning)));
  byId("map").replaceChildren(mapElement(overview, here));
  [lastDecision, generation] = [last, linking];
  byId("undo").disabled = !last;
  byId("undo").textContent = last ? `Undo: ${last.action} ${decisionName(last, false).join("")}` : "Undo";
}

async function redraw(inPlace, scrolling = true) {
  const [asked, ...parts] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const name = Object.hasOwn(VIEWS, asked) ? asked : "parallel";
  const [state, { content, here = [], place, typing }] =
    await Promise.all([get("state", { who: byId("who").value.trim() }), VIEWS[name](...parts)]);
  const restore = heldSelection();
  showState(state, here);
  byId("view").replaceChildren(h("div", {}, content));
  for (const tab of document.querySelectorAll(".tabs a")) {
    tab.ariaCurrent = tab.hash.startsWith(`#${name}`) ? "page" : null;
    if (tab.ariaCurrent) tab.hash = location.hash || "#parallel";
  }
  if (inPlace) return restore(scrolling);
  scrollTo(0, 0);
  if (isGoingBack) select(stops().at(-1));
  else if (place && parts.length) selectPlace(place);
  else select(stops()[0], false);
  isGoingBack = false;
  if (typing) document.querySelector("#view input").focus();
}

function open(view, wanted = null) {
  const { link, unit, side } = selectedThing();
  if (link) go(view, wanted ?? 0, link.numbers[wanted ?? 0]);
  else if (unit) go(view, side, unit.number);
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  async c() {
    const thing = selectedThing();
    await judge(thing, "confirmed");
    if (location.hash.match(/^(#parallel|$)/) && thing.link) step(1);
  },
  x: () => judge(selectedThing(), "rejected"),
  n: () => writeNote(selectedThing()),
  a: () => open("unit", 0),
  b: () => open("unit", 1),
  p: () => open("parallel"),
  q: () => document.querySelector('.tabs a[href^="#queue"]').click(),
  d: () => byId("differences").click(),
  u: undo,
  "/": () => (document.querySelector("#view input[type=search]") ?? { focus: () => go("search") }).focus(),
  "?": () => byId("keys").showModal(),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input:not([type=checkbox]), textarea, select") || document.querySelector("dialog[open]");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  // A key that is held down may move on, but never decides.
  if (!event.repeat || "jk".includes(event.key)) {
    inTurn(() => (!"jkcxnabp".includes(event.key) || isSelectionInView()) && KEYS[event.key]());
  }
});
addEventListener("hashchange", () => inTurn(() => redraw(false)));
byId("undo").addEventListener("click", () => inTurn(undo));
byId("help").addEventListener("click", KEYS["?"]);
byId("who").addEventListener("change", ({ target }) => {
  localStorage.reviewer = target.value;
  target.blur();
  inTurn(() => redraw(true, false));
});
if (!("named" in byId("who").dataset)) byId("who").value = localStorage.reviewer || byId("who").value;
history.scrollRestoration = "manual";
inTurn(() => redraw(false));
