// A sortable table that draws a page of rows at a time.

const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * A column has a `title`, a `value(row)` to sort by, perhaps a `cell(row)` to draw, and `numeric`.
 * Returns the element, and `show(rows)` to fill it.
 */
function sortableTable({ columns, sortBy, noun, pageSize, rowClass = () => null }) {
  let [rows, limit, sorted, descending] = [[], pageSize, sortBy, true];
  const body = h("tbody");
  const count = h("span", { role: "status" });
  const more = h("button", { type: "button", onclick: () => draw(limit * 4) }, "Show more");
  const headers = columns.map((column, index) =>
    h("th", { scope: "col", class: column.numeric ? "number" : null },
      h("button", { type: "button", onclick: () => sortOn(index) }, column.title)));

  function sortOn(index) {
    descending = index === sorted ? !descending : Boolean(columns[index].numeric);
    sorted = index;
    show(rows);
  }

  function show(newRows) {
    const { value, numeric } = columns[sorted];
    const compare = numeric ? (x, y) => x - y : collator.compare;
    rows = [...newRows].sort((x, y) => (descending ? -1 : 1) * compare(value(x), value(y)));
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[sorted].setAttribute("aria-sort", descending ? "descending" : "ascending");
    draw(pageSize);
  }

  function draw(newLimit) {
    limit = newLimit;
    body.replaceChildren(...rows.slice(0, limit).map((row) =>
      h("tr", { class: rowClass(row) }, columns.map(({ value, cell, numeric }) =>
        h("td", { class: numeric ? "number" : null }, cell ? cell(row) : number(value(row)))))));
    more.hidden = rows.length <= limit;
    count.textContent = `${more.hidden ? "" : `${number(limit)} of `}${noun(rows.length)}`;
  }

  const table = h("table", { class: "listing" }, h("thead", {}, h("tr", {}, headers)), body);
  const element = h("div", {}, h("div", { class: "scrolls" }, table), h("p", { class: "more" }, count, more));
  return { element, show };
}
