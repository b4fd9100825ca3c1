// The report of cuts: the most repeated spans, and how much each removes.

const rows = data.spans.map((span, n) => {
  const [text, source] = ["text", "source"].map((name) => placeOf([n, name], `First in ${span.source}`, span[name]));
  return { ...span, key: String(n), removed: span.cuts * span.words, text, source, places: [text, source] };
});

const spanCell = ({ key, text, example }) => fold(key, h("bdi", { class: "opening" }, text.text.slice(0, 200)),
  h("div", { class: "texts" }, h("div", {}, h("h3", {}, "As cut from ", h("bdi", {}, example)), h("p", { dir: "auto" }, marked(text)))));

startReport(sortableTable({
  name: "spans",
  columns: [
    { title: "Words removed", numeric: true, value: ({ removed }) => removed, cell: ({ removed }) => h("b", {}, number(removed)) },
    { title: "Of all", numeric: true, value: ({ removed }) => removed / data.words, cell: ({ removed }) => percent(removed / data.words) },
    { title: "Cuts", numeric: true, value: ({ cuts }) => cuts },
    { title: "Length", numeric: true, value: ({ words }) => words },
    { title: "Text", value: ({ text }) => text.text, cell: spanCell },
    { title: "First in", value: ({ source }) => source.text, cell: ({ source }) => h("bdi", {}, marked(source)) },
  ],
  sortBy: "Words removed",
  noun: (count) => counted(count, "span"),
  pageSize: 50,
}), () => ({ rows }));
