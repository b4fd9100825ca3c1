// The first view: the picture, and the tables of pairs, families and documents.

const FAMILY_EXCERPT = 220;
const MOST_COPIES_LISTED = 300;

const shareCell = (share, boilerplate) => [
  percent(share),
  h("span", { class: "share", style: `--share: ${100 * share}%` }),
  boilerplate > 0 && h("small", {}, `${percent(boilerplate)} boilerplate`),
];
const searchable = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[^\p{L}\p{N}]+/gu, " ");

function nameCell(doc, href) {
  const name = h("bdi", {}, doc.name);
  const about = [!doc.isInput && "reference", doc.about].filter(Boolean).join(" · ");
  return [href ? h("a", { href }, name) : name, about && h("small", { dir: "auto" }, about)];
}

/** The rows for the pairs whose names hold every word of the query, or a passage the phrase. */
function searchPairs(pairs, query, withBoilerplate) {
  const phrase = searchable(query).trim();
  const holdsPhrase = (passage) => (withBoilerplate || !passage.boilerplate) &&
    (passage.searchable ??= searchable(`${textOf(passage, "a")} ${textOf(passage, "b")}`)).includes(phrase);
  return pairs.filter((pair) => !pair.isBoilerplate || withBoilerplate).flatMap((pair) => {
    if (!phrase) return { pair };
    pair.searchable ??= searchable([pair.a.name, pair.a.about, pair.b.name, pair.b.about].join(" "));
    if (phrase.split(" ").every((word) => pair.searchable.includes(word))) return { pair };
    const passage = pair.passages.find(holdsPhrase);
    return passage ? { pair, passage } : [];
  });
}

function pairsTable() {
  const side = (name) => [
    {
      title: `Document ${name.toUpperCase()}`,
      value: ({ pair }) => pair[name].name,
      cell: ({ pair, passage }) => nameCell(pair[name], linkTo(pair, passage)),
    },
    {
      title: `Share of ${name.toUpperCase()}`,
      numeric: true,
      value: ({ pair }) => pair[`${name}Share`],
      cell: ({ pair }) => shareCell(pair[`${name}Share`], pair[`${name}CoveredBoilerplate`] / pair[name].words),
    },
  ];
  const figure = (title, field) => ({ title, numeric: true, value: ({ pair }) => pair[field] });
  const words = [figure("Words", "words")];
  if (model.pairs.some((pair) => pair.boilerplate)) words.push(figure("Not boilerplate", "besidesBoilerplate"));
  return sortableTable({
    columns: [...side("a"), ...side("b"), ...words, figure("Passages", "count"), figure("Longest", "longest")],
    sortBy: 3 + words.length,
    noun: (count) => counted(count, "pair"),
    pageSize: 25,
    rowClass: ({ pair }) => (pair.isBoilerplate ? "boilerplate" : null),
  });
}

function familyCell({ passages, typical }) {
  const clipped = typical.aEnd - typical.aStart > FAMILY_EXCERPT;
  const details = h("details", {},
    h("summary", { dir: "auto" }, textOf(typical, "a", FAMILY_EXCERPT), clipped && "…"));
  details.addEventListener("toggle", () => {
    const items = passages.slice(0, MOST_COPIES_LISTED).map((passage) => h("li", {},
      h("a", { href: linkTo(passage.pair, passage) },
        h("bdi", {}, passage.pair.a.name), " and ", h("bdi", {}, passage.pair.b.name)),
      ` · ${counted(passage.words, model.tokenName)}, ${percent(passage.similarity)} alike`));
    const rest = passages.length - items.length;
    details.append(h("ul", {}, items, rest > 0 && h("li", {}, `and ${number(rest)} more`)));
  }, { once: true });
  return details;
}

function familiesTable() {
  return sortableTable({
    columns: [
      { title: "Passage", value: ({ typical }) => textOf(typical, "a", 40), cell: familyCell },
      { title: "Documents", numeric: true, value: ({ typical }) => typical.familySize },
      { title: "Words", numeric: true, value: ({ typical }) => typical.words },
      { title: "Family", numeric: true, value: ({ typical }) => typical.family, cell: ({ typical }) => String(typical.family) },
    ],
    sortBy: 1,
    noun: (count) => `${number(count)} ${count === 1 ? "family" : "families"}`,
    pageSize: 10,
    rowClass: ({ typical }) => (typical.boilerplate ? "boilerplate" : null),
  });
}

function documentsTable() {
  const borrowers = new Set(model.pairs.flatMap(borrowersIn));
  const share = (doc) => (doc.words ? doc.covered / doc.words : 0);
  return sortableTable({
    columns: [
      { title: "Document", value: (doc) => doc.name, cell: (doc) => nameCell(doc, borrowers.has(doc) && `#sources/${doc.index}`) },
      { title: "Words", numeric: true, value: (doc) => doc.words },
      { title: "Shares with", numeric: true, value: (doc) => doc.partners },
      { title: "Matched", numeric: true, value: share, cell: (doc) => shareCell(share(doc), doc.coveredBoilerplate / doc.words) },
    ],
    sortBy: 3,
    noun: (count) => counted(count, "document"),
    pageSize: 15,
  });
}

function drawOverview(model) {
  const matrix = sharingMatrix(model);
  if (matrix) byId("sharing").append(matrix);
  byId("sharing").hidden = !matrix;

  const tables = { pairs: pairsTable(), families: familiesTable(), documents: documentsTable() };
  for (const [id, { element }] of Object.entries(tables)) byId(id).append(element);
  tables.documents.show(model.documents);

  const [search, boilerplate] = [byId("pair-search"), byId("show-boilerplate")];
  const longestFirst = [...model.families].sort((x, y) => y.typical.words - x.typical.words);
  const showPairs = () => tables.pairs.show(searchPairs(model.pairs, search.value, boilerplate.checked));
  const showBoth = () => {
    showPairs();
    tables.families.show(longestFirst.filter(({ typical }) => boilerplate.checked || !typical.boilerplate));
  };
  search.addEventListener("input", showPairs);
  boilerplate.addEventListener("change", showBoth);
  boilerplate.parentElement.hidden = !model.pairs.some((pair) => pair.boilerplate);
  showBoth();
}
