// Tracks the selected link or unit, which the keyboard shortcuts act on. The address names it, by the ids `a` and `b`.

for (const key of ["a", "b"]) localKeys.add(key);

/** What each element shows: `{ link }` or `{ unit, side }`. */
const things = new WeakMap();

const selectedElement = () => document.querySelector("#view .selected");
const selectedThing = () => things.get(selectedElement()) ?? {};

/** The ids in A and in B. A unit has "" for the other side. */
const idsOf = ({ link, unit, side }) => link?.ids ?? [0, 1].map((each) => (each === side ? unit.id : ""));

/** The elements that j and k stop at: every link, and every unit that is drawn without one. */
const stops = () => [...document.querySelectorAll("#view :is(.link, .unit)")]
  .filter((element) => element.matches(".link") || !element.closest(".row").querySelector(".link"));

function select(element, scrolling = true) {
  selectedElement()?.classList.remove("selected");
  element?.classList.add("selected");
  const [a, b] = idsOf(selectedThing());
  amendAddress({ a, b });
  if (!scrolling || !element) return;
  const row = element.closest(".row");
  reveal(row.offsetHeight < innerHeight / 1.5 ? row : element, "nearest");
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

/** The next stop on this page in a direction, 1 or -1. */
function nextStop(direction) {
  const [all, current] = [stops(), selectedElement()];
  const way = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  return (direction > 0 ? all : all.reverse()).find((other) => !current || current.compareDocumentPosition(other) & way);
}

/** The link or unit with these ids, if it is on the page. */
const elementOf = (ids) => [...document.querySelectorAll("#view :is(.link, .unit)")]
  .find((element) => idsOf(things.get(element)).every((id, side) => id === ids[side]));

/** A unit's first link in its row, or else the unit itself. */
function stopOf(unit) {
  if (!unit) return undefined;
  const { side, unit: { id } } = things.get(unit);
  return [...unit.closest(".row").querySelectorAll(".link")].find((element) => things.get(element).link.ids[side] === id) ?? unit;
}
