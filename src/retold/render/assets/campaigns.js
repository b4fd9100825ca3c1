// The report of campaigns: each on a timeline, with its senders and a typical message.

function timeline(bars) {
  const tallest = Math.max(...bars.map(([, count]) => count));
  const d = bars.map(([bin, count]) => `M${bin} 10h.85v-${(2 + (8 * count) / tallest).toFixed(1)}h-.85z`).join("");
  return svg("svg", { class: "bars", viewBox: `0 0 ${data.bins} 10`, preserveAspectRatio: "none", "aria-hidden": "true" }, svg("path", { d }));
}

function totalLine(name, label, bars) {
  const total = bars.reduce((sum, [, count]) => sum + count, 0);
  return total ? h("div", { class: `line ${name}` }, h("b", {}, number(total)), h("span", {}, label), h("div", {}, timeline(bars))) : "";
}

function campaignOf(card) {
  const place = (text, ...key) => placeOf([card.number, ...key], `Campaign ${card.number}`, text);
  const lists = Object.entries(card.lists).map(([heading, [values, others]]) =>
    ({ heading, others, values: values.map(([value, count]) => ({ count, place: place(value, heading, value) })) }));
  const [title, text] = [place(card.title, "title"), place(card.pieces.map(([content]) => content).join(""), "text")];
  let end = 0;
  const pieces = card.pieces.map(([content, variants, unlisted]) =>
    ({ start: end, end: (end += content.length), unlisted, variants: variants.length ? place(variants.join(" | "), "variants", end) : null }));
  const places = [title, ...lists.flatMap(({ values }) => values.map((value) => value.place)), text, ...pieces.map(({ variants }) => variants)];
  return { ...card, title, lists, text, pieces, places: places.filter(Boolean) };
}

function pieceNodes(text, { start, end, variants, unlisted }) {
  if (!variants) return marked(text, start, end);
  const word = end - text.text.slice(start, end).trimStart().length;
  return [...marked(text, start, word), h("mark", {}, marked(text, word, end)), " ", h("small", {}, marked(variants), unlisted > 0 && ` and ${number(unlisted)} more`)];
}

const about = ({ first, last, lists, typical, compared, text, pieces }) => h("div", { class: "about" },
  h("dl", {}, h("dt", {}, "Seen"), h("dd", {}, first === last ? first : `${first} to ${last}`),
    lists.map(({ heading, values, others }) => [
      h("dt", {}, heading),
      ...values.map(({ place, count }) => h("dd", {}, h("bdi", {}, marked(place)), h("span", {}, number(count)))),
      others > 0 && h("dd", { class: "hint" }, `and ${number(others)} more`),
    ])),
  h("div", {},
    h("h3", {}, `A typical message: number ${typical}${compared ? `, against ${compared} of the others` : ""}`),
    h("p", { dir: "auto" }, pieces.length ? pieces.map((piece) => pieceNodes(text, piece)) : h("span", { class: "hint" }, "The complaint encloses no text."))));

const dateColumn = (title, field) => ({ title, value: (row) => row[field], cell: (row) => row[field].split(" ")[0] });

const campaignsTable = sortableTable({
  name: "campaigns",
  columns: [
    { title: "Campaign", numeric: true, value: (row) => row.number, cell: (row) => String(row.number) },
    { title: "Complaints", numeric: true, value: ({ size }) => size, cell: ({ size }) => h("b", {}, number(size)) },
    { title: "Subject", value: ({ title }) => title.text, cell: (row) => fold(String(row.number), h("bdi", {}, marked(row.title)), about(row)) },
    dateColumn("First seen", "first"),
    dateColumn("Last seen", "last"),
    { title: "Timeline", value: ({ first, last }) => `${first} to ${last}`, cell: ({ bars }) => timeline(bars) },
  ],
  sortBy: "Complaints",
  noun: (count) => counted(count, "campaign"),
  pageSize: 100,
});

byId("totals").append(
  totalLine("all", "All complaints", data.all),
  totalLine("unlisted", "Of these, in campaigns too small to be listed", data.unlisted),
  h("div", { class: "line" }, h("span", { class: "ticks" }, data.ticks.map((tick) => h("span", {}, tick)))));
const rows = data.campaigns.map(campaignOf);
startReport(campaignsTable, () => ({ rows }));
