// Runs a report that lists groups: its search, its table and its address. The scripts in this folder
// are shared by the reports on near-duplicates, campaigns, pictures, cuts and leaks.

const data = JSON.parse(byId("data").textContent);
localKeys.add("hit");

/** Records a change as a new entry in the history, without scrolling. */
function advanceAddress(changes) {
  rememberScroll();
  history.pushState(history.state, "", hashOf(address(), changes));
}

/**
 * `contents()` gives the table's `rows` for the address, and any `others`; each has its `places`.
 * `drawOthers` draws what lies outside the table. Returns a function that redraws the page.
 */
function startReport(table, contents, drawOthers = () => {}) {
  const search = byId("search");
  const currentMark = () => document.querySelector("mark.is-current");
  const found = hitsTable((hit) => goToHit(hit, advanceAddress));
  const stepper = hitStepper(search, (by) => {
    if (search.value !== (address().query.get("q") ?? "")) (amendAddress({ q: search.value }), draw());
    if (hits?.length) goToHit(hits.at(currentHit ? (hits.indexOf(currentHit) + by) % hits.length : Math.min(by, 0)), amendAddress);
  });
  const restoreSearch = bindControl(search, "q", () => {
    if (search.value !== drawnFor) amendAddress({ hit: null });
    draw();
  });
  let drawnFor = "";
  search.after(stepper.element);
  byId("hits").append(found.element);
  byId("rows").append(table.element);

  function draw(most) {
    const { rows, others = [] } = contents();
    drawnFor = search.value;
    findHits([...others, ...rows].flatMap(({ places }) => places));
    stepper.show(hits?.indexOf(currentHit) ?? -1, hits?.length ?? null);
    byId("hits").hidden = !hits;
    found.show(hits ?? []);
    drawOthers(others);
    table.show(rows.filter(isListed), most);
    if (currentHit && !currentMark()) table.show(rows.filter(isListed), Infinity);
  }

  function goToHit(hit, note) {
    note({ hit: hitKey(hit) });
    draw();
    currentMark().scrollIntoView({ block: "center" });
    rememberScroll();
  }

  addEventListener("beforeprint", () => draw(Infinity));
  addEventListener("afterprint", () => draw());
  route(({ view }) => {
    restoreSearch();
    draw();
    const target = !history.state && (currentMark() ?? (!view && lastOpened()));
    if (target) (target.scrollIntoView({ block: "center" }), rememberScroll());
  });
  return draw;
}
