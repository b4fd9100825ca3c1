// A table that can be sorted, shows more rows on request, and can be saved as CSV.
// The address holds its state.

const collator = new Intl.Collator(undefined, { numeric: true });

/** Quotes a value for CSV. One that starts like a formula gets an apostrophe, or a spreadsheet would run it. */
function csvCell(value) {
  if (typeof value === "number") return String(Number(value.toFixed(6)));
  return `"${String(value ?? "").replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}

function saveCsv(name, lines) {
  // The byte order mark tells Excel that this is UTF-8.
  const text = `\ufeff${lines.map((line) => `${line.map(csvCell).join(",")}\r\n`).join("")}`;
  saveFile(`${name}.csv`, new Blob([text], { type: "text/csv" }));
}

function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * A column has a `title` and a `value(row)` to sort by. It may be `numeric`, and have a `cell(row)` to
 * draw and a `saved(row)` for the file. One that is `savedOnly` is not drawn. `sortBy` is a title, or
 * null for the order given. Returns the element, and `show(rows, most)` to fill it.
 */
function sortableTable({ name, columns, sortBy = null, noun, pageSize, rowAttributes = () => ({}) }) {
  const [sortKey, rowsKey] = [`${name}.sort`, `${name}.rows`];
  columns = columns.filter(Boolean);
  const drawn = columns.filter(({ savedOnly }) => !savedOnly);
  let [given, rows] = [[], []];
  const body = h("tbody");
  const count = h("span", { role: "status" });
  const limit = () => Number(address().query.get(rowsKey)) || pageSize;
  const change = (changes) => (amendAddress(changes), show(given));
  const more = h("button", { type: "button", onclick: () => change({ [rowsKey]: limit() + Math.min(3 * limit(), 1000) }) }, "Show more");
  const save = h("button", { type: "button", class: "save", onclick: () => saveCsv(name, [
    columns.map(({ title }) => title),
    ...rows.map((row) => columns.map(({ value, saved = value }) => saved(row))),
  ]) }, "Save as CSV");
  const headers = drawn.map((column) =>
    h("th", { scope: "col", class: column.numeric ? "number" : null }, h("button", { type: "button", onclick: () => {
      const { sorted, descending } = order();
      change({ [sortKey]: `${(column === sorted ? !descending : column.numeric) ? "-" : "+"}${column.title}` });
    } }, column.title)));

  function order() {
    const asked = address().query.get(sortKey) ?? "";
    const named = (title) => drawn.find((column) => column.title === title);
    const sorted = named(asked.slice(1));
    return sorted ? { sorted, descending: asked[0] === "-" } : { sorted: named(sortBy), descending: true };
  }

  function show(newRows, most = limit()) {
    const { sorted, descending } = order();
    given = rows = newRows;
    if (sorted) {
      const compare = sorted.numeric ? (x, y) => x - y : collator.compare;
      // Rows without a value come last either way.
      rows = given.map((row) => [sorted.value(row), row])
        .sort(([x], [y]) => (x === "") - (y === "") || (descending ? -1 : 1) * compare(x, y)).map(([, row]) => row);
    }
    headers.forEach((header, n) => (header.ariaSort = drawn[n] === sorted ? (descending ? "descending" : "ascending") : null));
    body.replaceChildren(...rows.slice(0, most).map((row) =>
      h("tr", rowAttributes(row), drawn.map(({ value, cell, numeric }) =>
        h("td", { class: numeric ? "number" : null }, cell ? cell(row) : numeric ? number(value(row)) : h("bdi", {}, value(row)))))));
    [more.hidden, save.hidden, table.hidden] = [rows.length <= most, !rows.length, !rows.length];
    count.textContent = `${more.hidden ? "" : `${number(most)} of `}${noun(rows.length)}`;
  }

  const table = h("table", { class: "listing" }, h("thead", {}, h("tr", {}, headers)), body);
  return { element: h("div", {}, h("div", { class: "scrolls" }, table), h("p", { class: "more" }, count, more, save)), show };
}
