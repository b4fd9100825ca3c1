// Ties the review app together: the address chooses the view, which is drawn with the project's state.

const SECONDS_BETWEEN_LOOKS = 4;
let turns = Promise.resolve();
let failures = 0;

/**
 * One thing at a time, so that a key pressed early acts on what the one before it left. A failure stays
 * on the screen until it is dismissed, and calls off what was asked for before it could be seen.
 */
function inTurn(work) {
  const known = failures;
  turns = turns.then(() => known === failures && work()).catch((error) => {
    failures++;
    say("failure", error.message, "error");
  });
}

let saidWarnings = [];

/** Shows the project's warnings. Each stays until it is dismissed or no longer true. */
function showWarnings(warnings) {
  const keyOf = (warning) => `dismissed ${generation} ${warning}`;
  for (const warning of saidWarnings) if (!warnings.includes(warning)) say(warning, "");
  for (const warning of warnings) {
    if (saidWarnings.includes(warning) || sessionStorage.getItem(keyOf(warning))) continue;
    say(warning, warning, "warning", () => sessionStorage.setItem(keyOf(warning), "yes"));
  }
  saidWarnings = warnings;
}

function showState({ overview, progress, warnings, undo: last, generation: linking }, here) {
  const decided = progress.confirmed + progress.rejected;
  byId("progress").replaceChildren(h("progress", { value: decided, max: decided + progress.open || 1, "aria-label": "Decided" }),
    `${number(progress.confirmed)} confirmed, ${number(progress.rejected)} rejected, ${number(progress.open)} open`);
  byId("map").replaceChildren(mapElement(overview, here, (side, unit) => go(hrefOf("parallel", ["AB"[side]], { number: unit + 1 }))));
  if (generation && generation !== linking) say("linking", "The editions have been linked again. The page now shows the new links.", "warning");
  [lastDecision, generation] = [last, linking];
  showWarnings(warnings);
  byId("undo").disabled = !last;
  byId("undo").textContent = last ? `Undo: ${last.action} ${decisionName(last, false).join("")}` : "Undo";
}

let nextLook = null;

/** Announces a new linking without redrawing, or a key press could hit a link that it was not meant for. */
async function lookForNewLinking() {
  const known = generation;
  // While the project is being made anew, the server answers that there is none.
  const linking = await get("generation").catch((error) => (error.status ? known : null));
  if (linking === null || known !== generation) return;
  if (linking === generation) return watchProject();
  const show = h("button", { type: "button", onclick: () => inTurn(redraw) }, "Show the new links");
  say("linking", ["The editions have been linked again since this page was drawn. ", show], "warning");
}

function watchProject() {
  clearTimeout(nextLook);
  nextLook = setTimeout(lookForNewLinking, 1000 * SECONDS_BETWEEN_LOOKS);
}

const viewName = () => (Object.hasOwn(VIEWS, address().view) ? address().view : "parallel");
const tabOf = (name) => document.querySelector(`.tabs a[data-view="${name}"]`);
const stepper = hitStepper(byId("sought"), (by) => inTurn(() => seek(by)));
byId("seeking").append(stepper.element);
const hitCounts = () => (soughtText() && shown.page?.hits) || null;
let shown = {};
let arrivals = 0;

function showField(label) {
  byId("seeking").hidden = !label;
  byId("sought").placeholder = byId("sought").ariaLabel = label ?? "";
  byId("among").hidden = label !== SEEKS_ANYWHERE;
}

/** Resolves to false if the reviewer has gone elsewhere meanwhile. */
async function drawView() {
  const arrival = arrivals;
  // The state comes first, so that no decision about an old view goes with a newer generation.
  const state = await get("state", { who: reviewer(), receipts: receipts().join(".") });
  const view = await VIEWS[viewName()](address()).catch((error) => {
    if (error.status !== 404) throw error;
    say("address", error.message, "warning");
    return { content: h("p", { class: "hint" }, h("a", { href: "#parallel" }, "Go to the start")) };
  });
  if (arrival !== arrivals) return false;
  shown = view;
  showState(state, view.here ?? []);
  // Typing may have begun while this view was on its way.
  showField(view.seeks ?? (document.activeElement === byId("sought") ? SEEKS_ANYWHERE : null));
  byId("view").replaceChildren(h("div", {}, view.content));
  for (const tab of document.querySelectorAll(".tabs a")) tab.ariaCurrent = tab === tabOf(viewName()) ? "page" : null;
  tabOf(viewName())?.setAttribute("href", `#${viewName()}`);
  showHit(stepper, hitCounts(), view.page?.number);
  watchProject();
  return true;
}

/** The selection stays on the same thing or, if that is gone, goes to what took its place. */
async function redraw() {
  const index = stops().indexOf(selectedElement());
  if (!(await drawView())) return;
  const same = elementOf(["a", "b"].map((key) => address().query.get(key) ?? ""));
  select(same ?? stops()[Math.min(Math.max(index, 0), stops().length - 1)], false);
}

/** Draws the view that the address has just come to name. */
async function arrive() {
  const [isNew, { query }] = [isNewStep(), address()];
  arrivals++;
  say("address", "");
  if (document.activeElement !== byId("sought") || query.has("q") || !isNew) byId("sought").value = soughtText();
  byId("among").value = query.get("among") ?? "";
  setDifferences();
  if (!(await drawView())) return;
  const { start } = shown;
  if (start) amendAddress({ number: null }, ["AB"[start.side], start.unit.id]);
  const named = elementOf(["a", "b"].map((key) => query.get(key) ?? ""));
  const [opening, hit] = [start && elementOf(idsOf(start)), document.querySelector(".hit.is-current")];
  select(named ?? stopOf(opening ?? hit?.closest(".unit")) ?? stops()[0], false);
  if (viewName() === "search" && !shown.page) byId("sought").focus();
  if (!isNew) return;
  scrollTo(0, 0);
  const target = named ?? hit ?? opening;
  reveal(target?.getBoundingClientRect().top > innerHeight / 2 ? target : null, target === hit ? "center" : "start");
}

/** Like `go`, but resolves once the view is drawn, so that the next key acts on that. */
async function visit(hash) {
  rememberPlace();
  rememberScroll();
  history.pushState(null, "", withCarriedKeys(hash));
  await arrive();
}

/** A tab leads back to where its view was left. */
const rememberPlace = (hash = location.hash) => tabOf(parseAddress(hash).view || "parallel")?.setAttribute("href", hash || "#parallel");

/** Starts the search in the field or, if that is on the screen already, goes to its next or previous hit. */
async function seek(by) {
  const keys = { q: byId("sought").value.trim(), among: !byId("among").hidden && byId("among").value };
  const { view, parts, query } = address();
  if (keys.q !== soughtText() || (keys.among || null) !== query.get("among")) {
    return visit(view === "unit" ? hrefOf(view, parts, keys) : hrefOf("search", [], keys));
  }
  if (!hitCounts()?.length) return;
  if (stepHit(hitCounts(), shown.page.number, by) !== shown.page.number) await drawView();
  const hit = showHit(stepper, hitCounts(), shown.page.number);
  select(stopOf(hit?.closest(".unit")), false);
  reveal(hit);
}

const setDifferences = bindControl(byId("differences"), "differences", () => {});
for (const [id, kind] of [["seek", "click"], ["among", "change"]]) byId(id).addEventListener(kind, () => inTurn(() => seek(1)));
// The button takes back the decision that it named when it was pressed.
byId("undo").addEventListener("click", ({ detail }) => detail < 2 && inTurn(undo.bind(null, lastDecision)));
byId("who").addEventListener("change", () => inTurn(redraw));
addEventListener("hashchange", ({ oldURL }) => rememberPlace(new URL(oldURL).hash));
onDrop(() => say("drop", "The review takes no files: its two editions were chosen when they were linked.", "warning"));
route(() => {
  byId("sought").blur();
  const arriving = arrive();
  turns = Promise.allSettled([turns, arriving]);
  return arriving;
});
