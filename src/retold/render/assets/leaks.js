// The report of leaks: each item beside the record that holds the most of it.

const rows = data.examples.map((example, n) => {
  const places = [...example.texts, example.item, example.id].map((text, k) => placeOf([n, k], k % 2 ? example.id : example.item, text));
  const [text, found, item, record] = places;
  return { ...example, key: String(n), text, found, item, record, places };
});

const side = (title, place) => h("div", {}, h("h3", {}, title), h("p", { dir: "auto" }, marked(place)));
const itemCell = ({ key, text, found, start, end, evidence }) => fold(key, h("bdi", { class: "opening" }, text.text.slice(0, 200)),
  h("div", { class: "texts" }, side("The item", text), side(`In the record, at ${number(start)}–${number(end)}${evidence === "meaning" ? ", reworded" : ""}`, found)));

startReport(sortableTable({
  name: "items",
  columns: [
    { title: "Records", numeric: true, value: ({ records }) => records },
    { title: "Share", numeric: true, value: ({ share }) => share, cell: ({ share }) => percent(share) },
    { title: "Item", value: ({ item }) => item.text, cell: ({ item, benchmark }) => [h("bdi", {}, marked(item)), h("small", {}, benchmark)] },
    { title: "Benchmark", savedOnly: true, value: ({ benchmark }) => benchmark },
    { title: "Text", value: ({ text }) => text.text, cell: itemCell },
    { title: "Record", value: ({ record }) => record.text, cell: ({ record }) => h("bdi", {}, marked(record)) },
  ],
  noun: (count) => counted(count, "item"),
  pageSize: 50,
}), () => ({ rows }));
