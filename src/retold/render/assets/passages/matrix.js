// Draws the matrix of which documents share text with which.

const MOST_IN_MATRIX = 40;
const LEVELS = [[0, "under 0.1%"], [0.001, "0.1–1%"], [0.01, "1–10%"], [0.1, "10–50%"], [0.5, "over half"]];

/** The documents that share most, each placed after the one it has most in common with. */
function neighbourly(documents, cells) {
  const waiting = [...documents].sort((x, y) => y.covered - x.covered).slice(0, MOST_IN_MATRIX);
  const share = (x, y) => cells.get(`${x.index} ${y.index}`)?.share ?? 0;
  const placed = [];
  while (waiting.length) {
    const pull = waiting.map((doc) => placed.reduce(
      (sum, other) => sum / 3 + Math.sqrt(share(doc, other) + share(other, doc)), 0));
    placed.push(...waiting.splice(pull.indexOf(Math.max(...pull)), 1));
  }
  return placed;
}

/** Arrow keys move between the squares, so that the whole picture is one stop for Tab. */
function moveInMatrix(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const cell = event.target.closest("td");
  if (!step || !cell) return;
  event.preventDefault();
  const { rows } = event.currentTarget;
  let [row, column] = [cell.parentElement.rowIndex, cell.cellIndex];
  for (let next; (next = rows[(row += step[0])]?.cells[(column += step[1])]); ) {
    const link = next.querySelector("a");
    if (!link) continue;
    [event.currentTarget.querySelector('[tabindex="0"]').tabIndex, link.tabIndex] = [-1, 0];
    return link.focus();
  }
}

function sharingMatrix(pairs) {
  const cells = new Map();
  for (const pair of pairs) {
    cells.set(`${pair.b.index} ${pair.a.index}`, { pair, share: pair.bShare });
    cells.set(`${pair.a.index} ${pair.b.index}`, { pair, share: pair.aShare });
  }
  const sharing = [...new Set(pairs.flatMap(({ a, b }) => (a === b ? [] : [a, b])))].sort((x, y) => x.index - y.index);
  // With a reference set, only its documents are columns, and only the inputs are rows.
  const references = sharing.filter((doc) => doc.isReference);
  const rows = neighbourly(sharing.filter((doc) => doc.isInput), cells);
  const columns = references.length ? neighbourly(references, cells) : rows;
  const shown = new Set([...rows, ...columns]).size;
  const size = Math.max(17, Math.min(46, Math.floor(600 / Math.max(rows.length, columns.length))));
  const numbered = (n) => (columns === rows ? String(n + 1) : "");

  function square(row, column) {
    const cell = cells.get(`${row.index} ${column.index}`);
    if (!cell) return h("td", { class: row === column ? "self" : null });
    const label = `${percent(cell.share)} of ${row.name} is in ${column.name}`;
    const level = LEVELS.findLastIndex(([least]) => cell.share >= least);
    const attributes = { href: linkToPair(cell.pair), title: label, "aria-label": label, tabindex: -1 };
    return h("td", {}, h("a", { ...attributes, class: `level-${level}` }, size > 40 && percent(cell.share)));
  }

  const table = h("table", { class: "matrix", style: `--cell: ${size}px`, onkeydown: moveInMatrix },
    h("thead", {}, h("tr", {}, h("th"),
      columns.map((doc, n) => h("th", { scope: "col", title: doc.name }, numbered(n) || h("bdi", {}, doc.name))))),
    h("tbody", {}, rows.map((row, n) => h("tr", {},
      h("th", { scope: "row", title: row.name }, h("bdi", {}, row.name), h("span", {}, numbered(n))),
      columns.map((column) => square(row, column))))));
  const first = table.querySelector("a");
  if (!first) return null;
  first.tabIndex = 0;
  return h("div", {}, h("div", { class: "scrolls" }, table), h("p", { class: "legend" },
    LEVELS.map(([, label], level) => h("span", {}, h("i", { class: `level-${level}` }), label)),
    sharing.length > shown &&
      h("span", {}, `These are the ${shown} of ${number(sharing.length)} documents that share most.`)));
}
