// Shows one of the page's views at a time. The address chooses, so that Back and bookmarks work.

let model = null;
let pairView = null;
let sourcesView = null;
/** Where the reader came from, and where on that view they were. */
let home = { hash: "#", label: "← Overview" };
let leftAt = null;
let pairBack = null;

function showOnly(id) {
  for (const main of document.querySelectorAll("body > main")) main.hidden = main.id !== id;
  if (id === "pair") return;
  pairView = null;
  byId("pair").replaceChildren();
}

function showPair(pair, passage, withBoilerplate) {
  showOnly("pair");
  pairView = new PairView(byId("pair"), pair, passage, showPair, pairBack ?? home, withBoilerplate);
  pairView.panes[0].element.focus({ preventScroll: true, focusVisible: false });
}

function showSources(doc) {
  showOnly("sources");
  if (sourcesView?.doc !== doc) sourcesView = new SourcesView(byId("sources"), doc, home);
  sourcesView.pane.element.scrollTop = sourcesView.scrollTop ?? 0;
  pairBack = { hash: `#sources/${doc.index}`, label: "← Sources" };
}

/** Shows the view of the model that the address names, or else the element `otherwise`. */
function showResultOr(otherwise) {
  const [view, index, place] = location.hash.split("/");
  const pair = view === "#pair" && model?.pairs[index];
  const doc = view === "#sources" && model?.documents[index];
  if (!byId("sources").hidden) sourcesView.scrollTop = sourcesView.pane.element.scrollTop;
  if (pair || doc) leftAt ??= { top: scrollY, focused: document.activeElement };
  if (pair) return showPair(pair, pair.passages[place]);
  if (doc) return showSources(doc);
  showOnly(otherwise);
  leftAt?.focused.focus({ preventScroll: true });
  if (leftAt) scrollTo(0, leftAt.top);
  leftAt = pairBack = null;
}

addEventListener("keydown", (event) => {
  if (!pairView || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "n") pairView.step(1);
  if (event.key === "p") pairView.step(-1);
  if (event.key === "Escape") location.hash = (pairBack ?? home).hash;
});
history.scrollRestoration = "manual";
