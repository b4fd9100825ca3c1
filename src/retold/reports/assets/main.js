// Starts the page, and chooses the view from the address, so that Back and bookmarks work.

const model = loadModel(JSON.parse(byId("data").textContent));
let pairView = null;
let leftAt = null;

function showPair(pair, passage, withBoilerplate) {
  if (!pairView) leftAt = { top: scrollY, focused: document.activeElement };
  [byId("overview").hidden, byId("pair").hidden] = [true, false];
  pairView = new PairView(byId("pair"), pair, passage, showPair, withBoilerplate);
  pairView.panes[0].element.focus({ preventScroll: true, focusVisible: false });
}

function route() {
  const [view, pairNumber, place] = location.hash.split("/");
  const pair = view === "#pair" && model.pairs[pairNumber];
  if (pair) return showPair(pair, pair.passages[place]);
  if (!pairView) return;
  pairView = null;
  byId("pair").replaceChildren();
  [byId("overview").hidden, byId("pair").hidden] = [false, true];
  leftAt.focused.focus({ preventScroll: true });
  scrollTo(0, leftAt.top);
}

addEventListener("keydown", (event) => {
  if (!pairView || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "n") pairView.step(1);
  if (event.key === "p") pairView.step(-1);
  if (event.key === "Escape") location.hash = "";
});

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
drawOverview(model);
if (!location.hash && model.openingView) history.replaceState(null, "", model.openingView);
route();
