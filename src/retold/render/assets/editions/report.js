// The report's parallel text, a page at a time.

const { rows, overview } = JSON.parse(byId("data").textContent);
const A_PAGE = 50;
const app = { hrefOf: (side, unit) => `#parallel/${side}/${unit}` };

function isOfKind({ units, links }, kind) {
  if (kind === "dropped" || kind === "added") return units[Number(kind === "added")].some((unit) => unit.unlinked);
  return !kind || links.some((link) => link.kind === kind || (kind === "moved" && link.moved));
}

function draw(page) {
  const [kind, sought] = [byId("kind").value, byId("sought").value.trim().toLowerCase()];
  const has = (unit) => unit.id.toLowerCase() === sought || unit.text.replace(/\s+/g, " ").toLowerCase().includes(sought);
  const chosen = rows.filter((row) => isOfKind(row, kind) && (!sought || row.units.flat().some(has)));
  const first = page * A_PAGE;
  const items = chosen.slice(first, first + A_PAGE);
  const [earlier, later] = [page ? page - 1 : null, first + A_PAGE < chosen.length ? page + 1 : null];
  byId("map").replaceChildren(mapElement(overview, kind || sought ? [] : items));
  byId("rows").replaceChildren(...items.map((row) => rowElement(row, app)),
    paging({ first, items, total: chosen.length, earlier, later }, "row", (other) => {
      draw(other);
      byId("map").scrollIntoView();
    }));
}

function goToAddress() {
  const [view, side, unit] = location.hash.split("/");
  const row = view === "#parallel" ? rows.findIndex(({ units }) => units[side]?.some((own) => own.number === Number(unit))) : -1;
  if (row < 0) return;
  byId("kind").value = byId("sought").value = "";
  draw(Math.floor(row / A_PAGE));
  const element = document.querySelector(`[data-place="${Number(side)}/${Number(unit)}"]`);
  element.classList.add("selected");
  element.scrollIntoView({ block: "start" });
}

for (const id of ["kind", "sought"]) byId(id).addEventListener("input", () => draw(0));
addEventListener("hashchange", goToAddress);
draw(0);
goToAddress();
