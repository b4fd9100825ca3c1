// The overview's tables: hits, documents, sources, pairs and families.

const FAMILY_EXCERPT = 220;
const COPIES_A_STEP = 100;

const shareCell = (share, boilerplate) => [
  percent(share),
  h("span", { class: "share", style: `--share: ${100 * share}%` }),
  boilerplate > 0 && h("small", {}, `${percent(boilerplate)} boilerplate`),
];
const nameCell = (doc, href) => [h("a", { href }, h("bdi", {}, doc.name)), doc.caption && h("small", { dir: "auto" }, doc.caption)];
const nameColumn = (title, docOf, hrefOfRow) =>
  ({ title, value: (row) => docOf(row).name, saved: (row) => docOf(row).id, cell: (row) => nameCell(docOf(row), hrefOfRow(row)) });

function hitsTable() {
  const partner = ({ doc, passage }) => passage && otherIn(passage.pair, doc);
  return sortableTable({
    name: "hits",
    columns: [
      { title: "Text", value: (hit) => hit.doc.text.slice(hit.start, hit.end + 40), saved: (hit) => hitExcerpt(hit).textContent, cell: (hit) => h("a", { href: linkToHit(hit) }, hitExcerpt(hit)) },
      { title: "In", value: ({ doc }) => doc.name, saved: ({ doc }) => doc.id },
      { title: "Offset", savedOnly: true, value: ({ start }) => start },
      model.pairs.length > 0 && {
        title: "Shared with",
        value: (hit) => partner(hit)?.name ?? "",
        saved: (hit) => partner(hit)?.id,
        cell: (hit) => (hit.passage ? h("bdi", {}, partner(hit).name) : h("small", {}, "in no passage")),
      },
    ],
    noun: (count) => counted(count, "hit"),
    pageSize: 10,
  });
}

/** `titles` are for the document, its partners, the closest of them, and its matched share. */
function documentsTable(name, noun, [title, partners, closest, matched], action) {
  const share = (doc) => shareOf(matchedOf(doc)[0], doc);
  const closestOf = (doc) => partnersOf(doc)[0] && otherIn(partnersOf(doc)[0], doc);
  return sortableTable({
    name,
    columns: [
      nameColumn(title, (doc) => doc, linkToDocument),
      ...metadataColumns((doc) => doc),
      { title: "Words", numeric: true, value: (doc) => doc.words },
      { title: "Matched words", savedOnly: true, value: (doc) => matchedOf(doc)[0] },
      { title: matched, numeric: true, value: share, cell: (doc) => shareCell(share(doc), matchedOf(doc)[1] / doc.words) },
      { title: "Boilerplate", savedOnly: true, value: (doc) => shareOf(matchedOf(doc)[1], doc) },
      {
        title: closest,
        value: (doc) => closestOf(doc)?.name ?? "",
        saved: (doc) => closestOf(doc)?.id,
        cell: (doc) => closestOf(doc) && h("a", { href: linkToPair(partnersOf(doc)[0]) }, h("bdi", {}, closestOf(doc).name)),
      },
      {
        title: partners,
        numeric: true,
        value: (doc) => doc.partnerCount,
        cell: (doc) => (doc.partnerCount ? h("a", { href: linkToDocument(doc), class: "action" }, action(doc.partnerCount)) : "0"),
      },
    ],
    sortBy: matched,
    noun: (count) => counted(count, noun),
    pageSize: 10,
  });
}

const borrowersTable = () => documentsTable("documents", "document",
  model.hasReferences ? ["Document", "Sources", "Main source", "Reused"] : ["Document", "Possible sources", "Closest", "Shared"],
  (count) => `See ${counted(count, "source")}`);

function pairsTable() {
  const link = (pair) => (found.byPair.has(pair) ? linkToHit(found.byPair.get(pair)) : linkToPair(pair));
  const side = (name, letter = name.toUpperCase()) => [
    nameColumn(`Document ${letter}`, (pair) => pair[name], link),
    ...metadataColumns((pair) => pair[name], ` of ${letter}`),
    {
      title: `Share of ${letter}`,
      numeric: true,
      value: (pair) => pair[`${name}Share`],
      cell: (pair) => shareCell(pair[`${name}Share`], pair[`${name}CoveredBoilerplate`] / pair[name].words),
    },
  ];
  const figure = (title, field) => ({ title, numeric: true, value: (pair) => pair[field] });
  const words = [figure("Matched words", "words")];
  if (model.pairs.some((pair) => pair.boilerplate)) words.push(figure("Not boilerplate", "besidesBoilerplate"));
  return sortableTable({
    name: "pairs",
    columns: [...side("a"), ...side("b"), ...words, figure("Passages", "count"), { ...figure("Longest passage", "longest"), savedOnly: model.hasDates || model.fields.length > 0 }],
    sortBy: words.at(-1).title,
    noun: (count) => counted(count, "pair"),
    pageSize: 25,
    rowAttributes: (pair) => ({ class: pair.isBoilerplate ? "boilerplate" : null }),
  });
}

function copiesList(passages, most = COPIES_A_STEP) {
  const list = h("ul", {}, passages.slice(0, most).map((passage) => h("li", {},
    h("a", { href: linkToPair(passage.pair, passage) }, h("bdi", {}, passage.pair.a.name), " and ", h("bdi", {}, passage.pair.b.name)),
    ` · ${counted(passage.words, model.tokenName)}, ${likenessOf(passage)}`)),
  passages.length > most && h("li", {}, h("button", { type: "button", onclick: () => list.replaceWith(copiesList(passages, 4 * most)) },
    `Show more of ${number(passages.length - most)}`)));
  return list;
}

function familyCell({ passages, typical }) {
  const [key, opened] = [String(typical.family), () => address().query.getAll("family")];
  const details = h("details", { class: "stays-folded", open: opened().includes(key) },
    h("summary", { dir: "auto" }, textOf(typical, "a", FAMILY_EXCERPT), typical.aEnd - typical.aStart > FAMILY_EXCERPT && "…"));
  const fill = () => details.open && details.children.length === 1 && details.append(copiesList(passages));
  details.addEventListener("toggle", () => {
    fill();
    amendAddress({ family: [...opened().filter((each) => each !== key), details.open && key] });
  });
  fill();
  return details;
}

function familiesTable() {
  return sortableTable({
    name: "families",
    columns: [
      { title: "Passage", value: ({ typical }) => textOf(typical, "a", 40), saved: ({ typical }) => textOf(typical, "a", FAMILY_EXCERPT), cell: familyCell },
      { title: "Documents", numeric: true, value: ({ typical }) => typical.familySize },
      { title: "Words", numeric: true, value: ({ typical }) => typical.words },
      { title: "Family", numeric: true, value: ({ typical }) => typical.family, cell: ({ typical }) => String(typical.family) },
    ],
    sortBy: "Documents",
    noun: (count) => `${number(count)} ${count === 1 ? "family" : "families"}`,
    pageSize: 10,
    rowAttributes: ({ typical }) => ({ class: typical.boilerplate ? "boilerplate" : null }),
  });
}
