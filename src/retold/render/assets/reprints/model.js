// The families and their printings, linked up. Offsets come in code points, and become UTF-16 units.

const data = JSON.parse(byId("data").textContent);
const { families } = data;
const printings = families.flatMap((family) => family.printings);

function unitsIn(text) {
  if (codePointsIn(text) === text.length) return (offset) => offset;
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return (offset) => units[offset];
}

for (const family of families) {
  const members = family.printings;
  const units = new Map(members.map((printing) => [printing, unitsIn(printing.text)]));
  for (const printing of members) Object.assign(printing, { family, children: [] });
  for (const printing of members) {
    const { id, start, name, date, series, about, text } = printing;
    const [parent, runnerUp] = [members[printing.parent], members[printing.runnerUp]];
    const readings = (rows, other) => (other ? rows.map((row) => row.map((offset, n) => units.get(n < 2 ? printing : other)(offset))) : []);
    const where = [date || "undated", series, name].filter(Boolean).join(" · ");
    Object.assign(printing, {
      parent, runnerUp, where,
      changes: readings(printing.changes, parent),
      support: readings(printing.support, runnerUp),
      lines: [0, ...printing.lines.map(units.get(printing)), text.length],
      place: { ...placeOf([id, start], where, text), printing },
      label: { ...placeOf([id, start, "name"], where, [where, about].filter(Boolean).join(" · ")), printing },
    });
    parent?.children.push(printing);
  }
  family.places = members.flatMap(({ label, place }) => [label, place]);
  family.dated = members.filter(({ period }) => period);
  family.period = periodOf(family.dated);
}

/** From the first day of some dated printings to the last. */
function periodOf(dated) {
  return dated.length ? dated.reduce(([first, last], { period: [start, end] }) => [Math.min(first, start), Math.max(last, end > start + 2 ? end - 1 : start)], [Infinity, -Infinity]) : null;
}

const linkTo = ({ id, start }, keys = {}) => hrefOf("printing", [id, start], keys);

/** The printing that an address names. In a later report it may start a little elsewhere. */
function printingAt([id, offset]) {
  const distance = ({ start }) => Math.abs(start - Number(offset));
  return printings.filter((each) => each.id.toWellFormed() === id).sort((x, y) => distance(x) - distance(y))[0];
}

function duration(days) {
  if (days < 1) return days ? counted(Math.max(Math.round(24 * days), 1), "hour") : "0 days";
  return days < 730 ? counted(Math.round(days), "day") : counted(Math.round(days / 365.25), "year");
}
