// The first view: a search and filters, and the picture and the tables that they narrow.

/** Returns a function that draws the view for the current address. */
function overview() {
  const [search, boilerplate] = [byId("search"), byId("show-boilerplate")];
  const tables = {
    hits: hitsTable(),
    documents: borrowersTable(),
    references: documentsTable("sources", "source", ["Source", "Used by", "Most by", "Share used"], (count) => `See ${counted(count, "document")}`),
    pairs: pairsTable(),
    families: familiesTable(),
  };
  for (const [id, { element }] of Object.entries(tables)) byId(id)?.append(element);
  const filters = metadataFilters(draw);
  const setters = [bindControl(search, "q", draw), bindControl(boilerplate, "boilerplate", draw), filters.restore];
  const longestFirst = model.families.toSorted((x, y) => y.typical.words - x.typical.words);
  const stepper = hitStepper(search, async (by) => {
    amendAddress({ q: search.value });
    if ((await findHits()) && found.hits?.length) goToHit(hitAfter(null, by));
  });
  search.after(stepper.element, ...filters.controls);
  boilerplate.parentElement.hidden = !model.pairs.some((pair) => pair.boilerplate);

  async function draw() {
    if (!(await findHits())) return;
    const [passes, words] = [filters.test(), wordsOf(sought())];
    const isListed = (row) => showsBoilerplate() || !(row.isBoilerplate ?? row.boilerplate);
    const isNamed = (...documents) => words.every((word) =>
      documents.some((doc) => (doc.label ??= folded([doc.name, doc.about, ...doc.fields].join(" "))).includes(word)));
    const hasPassing = ({ a, b }) => passes(a) || passes(b);
    const pairs = model.pairs.filter((pair) => isListed(pair) && hasPassing(pair) && (found.byPair.has(pair) || isNamed(pair.a, pair.b)));
    const documents = model.documents.filter((doc) => passes(doc) && (found.byDocument.has(doc) || isNamed(doc)));
    const isMet = (passage) => hasPassing(passage.pair) && (found.passages.has(passage) || isNamed(passage.pair.a, passage.pair.b));
    const hits = found.hits?.filter(({ doc }) => passes(doc));

    stepper.show(-1, found.hits?.length ?? null);
    byId("hits").hidden = !hits;
    tables.hits.show(hits ?? []);
    tables.documents.show(documents.filter((doc) => doc.isInput));
    tables.references.show(documents.filter((doc) => !doc.isInput));
    tables.pairs.show(pairs);
    tables.families.show(longestFirst.filter(({ typical, passages }) => isListed(typical) && passages.some(isMet)));
    const matrix = sharingMatrix(pairs);
    byId("matrix").replaceChildren(matrix ?? "");
    byId("sharing").hidden = !matrix || Boolean(hits);
  }

  return () => {
    for (const set of setters) set();
    return draw();
  };
}
