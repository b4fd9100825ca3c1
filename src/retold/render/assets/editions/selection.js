// Which link or unit the keys act on. It outlasts a redrawing.

/** By element: `{ link }` or `{ unit, side }`. */
const things = new WeakMap();

const selectedElement = () => document.querySelector("#view .selected");
const selectedThing = () => things.get(selectedElement()) ?? {};
const keyOf = ({ link, unit, side }) => JSON.stringify(link?.ids ?? [side, unit?.id]);

/** Every link, and every unit that is drawn without one. */
const stops = () => [...document.querySelectorAll("#view :is(.link, .unit)")]
  .filter((element) => element.matches(".link") || !element.closest(".row").querySelector(".link"));

function select(element, scrolling = true) {
  selectedElement()?.classList.remove("selected");
  element?.classList.add("selected");
  if (!scrolling || !element) return;
  const row = element.closest(".row");
  (row.offsetHeight < innerHeight / 1.5 ? row : element).scrollIntoView({ block: "nearest" });
}

/** Keys must not act on what has been scrolled away. If that is selected, this selects what is in view. */
function isSelectionInView() {
  const isInView = (element) => {
    const { top, bottom } = element.closest(".row").getBoundingClientRect();
    return bottom > document.querySelector(".bar").getBoundingClientRect().bottom && top < innerHeight;
  };
  if (!selectedElement() || isInView(selectedElement())) return true;
  select(stops().find(isInView) ?? selectedElement());
  return false;
}

let isGoingBack = false;

/** Past the last, it turns the page. */
function step(direction) {
  const [all, own] = [stops(), selectedElement()];
  const way = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const next = (direction > 0 ? all : all.reverse()).find((other) => !own || own.compareDocumentPosition(other) & way);
  if (next) return select(next);
  const turning = document.querySelector(`.paging button:${direction > 0 ? "last" : "first"}-of-type:not([hidden])`);
  isGoingBack = Boolean(turning) && direction < 0;
  turning?.click();
}

/** Selects the unit at a place such as "0/12", or its first link there. */
function selectPlace(place, scrolling = true) {
  const unit = [...document.querySelectorAll("#view .unit")].find((element) => element.dataset.place === place);
  const [side, own] = place.split("/").map(Number);
  const links = [...(unit?.closest(".row").querySelectorAll(".link") ?? [])];
  select(links.find((element) => things.get(element).link.numbers[side] === own) ?? unit ?? stops()[0], false);
  if (scrolling && unit && unit.getBoundingClientRect().top > innerHeight / 2) unit.scrollIntoView();
}

/** Returns what restores the selection: to the same thing or, if that is gone, to what took its place. */
function heldSelection() {
  const [key, index] = [keyOf(selectedThing()), stops().indexOf(selectedElement())];
  return (scrolling) => {
    const all = [...document.querySelectorAll("#view :is(.link, .unit)")];
    const same = [stops()[index], ...all].find((element) => element && keyOf(things.get(element)) === key);
    if (same?.dataset.place && !stops().includes(same)) return selectPlace(same.dataset.place, false);
    select(same ?? stops()[Math.min(Math.max(index, 0), stops().length - 1)], scrolling);
  };
}
