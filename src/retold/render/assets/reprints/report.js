// Runs the report of reprints: the overview's tables, one family at #printing/id/start, and the search.

for (const key of ["hit", "versions", "source", "copier", "changes.rows", "changes.sort", "support.rows", "support.sort"]) localKeys.add(key);

const search = byId("search");
const places = families.flatMap((family) => family.places);
const wholePeriod = periodOf(families.flatMap(({ dated }) => dated));
const orNothing = (value, worded) => (value === "" ? "" : worded(value));
const daysOf = ({ dated }) => (dated.length ? dated.at(-1).period[0] - dated[0].period[0] : "");

function yearsBar({ period }) {
  const share = (days) => (100 * days) / (wholePeriod[1] - wholePeriod[0] || 1);
  return period && svg("svg", { class: "years", "aria-hidden": "true" },
    svg("rect", { x: `${Math.min(share(period[0] - wholePeriod[0]), 98)}%`, width: `${Math.max(share(period[1] - period[0]), 2)}%`, height: 6 }));
}

/** Whether a printing is one of the links between two series that the address asks for. */
function isAskedFor({ series, parent }) {
  const { query } = address();
  return series === query.get("copier") && parent?.series === query.get("source");
}

function linkInto({ printings: members, places: familyPlaces }) {
  const hit = hitsByPlace.get(familyPlaces.find((place) => hitsByPlace.has(place)))?.[0];
  return hit ? linkTo(hit.place.printing, { hit: hitKey(hit) }) : linkTo(members.find(isAskedFor) ?? members[0]);
}

const familiesTable = sortableTable({
  name: "families", pageSize: 25, noun: (count) => `${number(count)} ${count === 1 ? "family" : "families"}`,
  columns: [
    { title: "Family", savedOnly: true, value: (family) => family.number },
    { title: "Text", value: ({ opening }) => opening, cell: (family) => h("a", { href: linkInto(family), dir: "auto" }, family.opening) },
    { title: "Printings", numeric: true, value: ({ size }) => size },
    { title: "First seen in", value: ({ printings: [first] }) => [first.series, first.name].filter(Boolean).join(" · ") },
    {
      title: "Dates", value: ({ dated }) => dated[0]?.day ?? "",
      cell: (family) => [h("bdi", {}, [...new Set([family.dated[0]?.date, family.dated.at(-1)?.date])].join(" to ") || "undated"), yearsBar(family)],
    },
    { title: "Span", numeric: true, value: daysOf, cell: (family) => orNothing(daysOf(family), duration) },
  ],
});
byId("families").append(familiesTable.element);

const copyingTable = sortableTable({
  name: "copying", pageSize: 15, noun: (count) => counted(count, "pair"),
  columns: [
    { title: "Copier", value: (row) => row[1] },
    { title: "Copies from", value: (row) => row[0] },
    { title: "Printings", numeric: true, value: (row) => row[2], cell: ([source, copier, count]) => h("a", { href: hrefOf("families", [], { source, copier }) }, number(count)) },
    { title: "Likely right", numeric: true, value: (row) => row[3], cell: (row) => row[3].toFixed(1) },
    { title: "Usual delay", numeric: true, value: (row) => row[4] ?? "", cell: (row) => orNothing(row[4] ?? "", duration) },
  ],
});
byId("copying")?.append(copyingTable.element);

const goToHit = (hit) => go(linkTo(hit.place.printing, { hit: hitKey(hit) }));
const found = hitsTable(goToHit);
byId("hits").append(found.element);
const stepper = hitStepper(search, (by) => {
  if (search.value !== (address().query.get("q") ?? "")) (amendAddress({ q: search.value, hit: null }), draw());
  if (hits?.length) goToHit(hits.at(currentHit ? (hits.indexOf(currentHit) + by) % hits.length : Math.min(by, 0)));
});
search.after(stepper.element);
const restoreSearch = bindControl(search, "q", () => draw());

let [shownFamily, tree, searchedFor] = [null, null, null];
const details = h("div");

function drawFamily(printing) {
  const { family } = printing;
  if (family !== shownFamily) {
    tree = treeOf((shownFamily = family), (chosen) => (amendAddress({ hit: null }, [chosen.id, chosen.start]), draw()));
    const neighbour = (label, by) => {
      const other = families[families.indexOf(family) + by];
      return other && h("a", { href: linkTo(other.printings[0]) }, label);
    };
    const span = daysOf(family) ? `, over ${duration(daysOf(family))}` : "";
    const some = family.printings.length < family.size ? `, of which the first ${number(family.printings.length)} are here` : "";
    byId("family").replaceChildren(
      h("h2", { dir: "auto" }, family.opening),
      h("div", { class: "controls" }, `Family ${family.number}: ${counted(family.size, "printing")}${span}${some}`, neighbour("Previous family", -1), neighbour("Next family", 1)),
      tree.element,
      h("p", { class: "hint" }, "Each printing hangs from its nearest surviving source, and gives that row's number and the confidence. A grey band is a long gap in time, cut short. A dashed link is not settled by the dates, and a hollow dot has no full date. ",
        h("span", { class: "screen-only" }, ["↑", "↓"].map((key) => h("kbd", {}, key)), " choose, ", h("kbd", {}, "←"), " source, ", h("kbd", {}, "→"), " first copy, ", h("kbd", {}, "/"), " search.")),
      details);
  }
  tree.mark(printing);
  details.replaceChildren(...[...linkOf(printing), ...versionsOf(printing, draw)].filter(Boolean));
}

function drawOverview(most) {
  const { query } = address();
  const isPair = query.has("copier");
  byId("chosen-pair").hidden = !isPair;
  byId("chosen-pair").replaceChildren("Only those that ", h("bdi", {}, query.get("copier")), " took from ", h("bdi", {}, query.get("source")), ". ", h("a", { href: "#families" }, "Show all"));
  byId("hits").hidden = !hits;
  found.show(hits ?? []);
  familiesTable.show(families.filter((family) => isListed(family) && (!isPair || family.printings.some(isAskedFor))), most);
  copyingTable.show(data.copying, most);
}

function draw(most) {
  const { view, parts, query } = address();
  const asked = JSON.stringify([query.get("q"), query.get("hit")]);
  if (asked !== searchedFor) findHits(places);
  searchedFor = asked;
  stepper.show(hits?.indexOf(currentHit) ?? -1, hits?.length ?? null);
  const printing = view === "printing" && printingAt(parts);
  say("printing", view === "printing" && !printing && `This report has no printing in ${parts[0]}.`, "warning");
  document.body.classList.toggle("shows-family", Boolean(printing));
  byId("family").hidden = !printing;
  if (printing) drawFamily(printing);
  else drawOverview(most);
  return printing;
}

addEventListener("keydown", (event) => {
  if (event.key === "/" && !isTyped(event)) (event.preventDefault(), search.focus());
});
addEventListener("beforeprint", () => draw(Infinity));
addEventListener("afterprint", () => draw());
route(() => {
  restoreSearch();
  if (!draw()) return;
  if (document.activeElement !== search && !stepper.element.contains(document.activeElement)) {
    tree.element.querySelector("[aria-current]").focus({ preventScroll: true });
  }
  const hit = byId("family").querySelector("mark.is-current");
  if (hit && isNewStep()) (hit.scrollIntoView({ block: "center", inline: "nearest" }), rememberScroll());
});
