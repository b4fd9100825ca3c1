// One document with each of its sources in a colour, and the share of it that they match.
// For a reference, the documents that draw on it take the place of sources.

const UNFOLDED_LENGTH = 60000;

const matchedRanges = ({ aUnmatched, aFirstWord, aWords }) => rangesBetween(aUnmatched, aFirstWord, aFirstWord + aWords);

/** How many words of side a any of the passages matches. */
function wordsMatched(passages) {
  let [matched, reached] = [0, 0];
  for (const [start, end] of passages.flatMap(matchedRanges).sort((x, y) => x[0] - y[0])) {
    matched += Math.max(end - Math.max(start, reached), 0);
    reached = Math.max(reached, end);
  }
  return matched;
}

/** A stretch is credited to the source that has most of its words, and then most around it. */
function bySharedWords(x, y, start, end) {
  const changed = (passage) => rangesIn(changesOf(passage, "a"), start, end).reduce((sum, [from, to]) => sum + to - from, 0);
  const matched = (passage) => (passage.matched ??= wordsMatched([passage]));
  return changed(x) - changed(y) || matched(y) - matched(x) || x.pair.rank - y.pair.rank;
}

/** A copy of a pair and its passages, with `doc` as side a. */
function seenFrom(doc, pair, rank) {
  const other = (name) => name.replace(/^[ab](?![a-z])/, (side) => (side === "a" ? "b" : "a"));
  const turned = (row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [pair.a === doc ? name : other(name), value]));
  const copy = { ...turned(pair), original: pair, rank };
  copy.passages = pair.passages.map((passage) => ({ ...turned(passage), original: passage, pair: copy }));
  return copy;
}

const sourceColour = (pair) => colourOf(pair.rank - 1);

class DocumentView extends ReadingView {
  constructor(root, doc, back) {
    super(back);
    // The key is not a local one, so that what the reader leaves out outlasts the view.
    Object.assign(this, { doc, key: `without.${doc.id}` });
    this.sources = partnersOf(doc).map((pair, n) => seenFrom(doc, pair, n + 1));
    this.noun = model.hasReferences && doc.isInput ? "source" : "document";
    this.score = h("p", { class: "score", role: "status" });
    this.panes = [this.newPane(doc, "a", this.rescore(), {
      choose: ([passage]) => getSelection().isCollapsed && this.open(passage),
      style: ({ pair }) => ({ style: sourceColour(pair), "data-source": pair.rank, title: pair.b.name }),
      order: bySharedWords,
    }, doc.length > UNFOLDED_LENGTH ? USUAL_CONTEXT : Infinity)];
    const table = this.table();
    table.show(this.sources);
    this.show(root, null, h("div", { class: "with-sources" },
      h("section", { class: "pane" },
        h("header", {}, h("h2", {}, h("bdi", {}, doc.name)),
          h("p", {}, aboutOf(doc), counted(doc.words, model.tokenName), this.sources.length > 0 && " · Click a passage to read both texts side by side.")),
        this.panes[0].element),
      h("aside", { "aria-label": "Sources" }, this.score, table.element)));
  }

  open(passage) {
    this.writeAddress();
    go(this.linkTo(passage.pair, passage));
  }

  linkTo(pair, passage) {
    return linkToPair(pair, passage, { from: pair.original.a === this.doc ? "a" : "b" });
  }

  get leftOut() {
    return new Set(address().query.getAll(this.key));
  }

  table() {
    const tick = (pair) => h("label", { style: sourceColour(pair) },
      h("input", { type: "checkbox", checked: !this.leftOut.has(pair.b.id), "aria-label": `Count ${pair.b.name}`, onchange: ({ target }) => {
        const { leftOut } = this;
        leftOut[target.checked ? "delete" : "add"](pair.b.id);
        amendAddress({ [this.key]: [...leftOut] });
        this.panes[0].update({ passages: this.rescore() });
      } }), h("b", { class: "rank" }, String(pair.rank)));
    return sortableTable({
      name: "matches",
      columns: [
        { title: "No.", numeric: true, value: ({ rank }) => rank, cell: tick },
        {
          title: this.noun === "source" ? "Source" : "Document",
          value: ({ b }) => b.name,
          saved: ({ b }) => b.id,
          cell: (pair) => [h("a", { href: this.linkTo(pair) }, h("bdi", {}, pair.b.name)),
            h("small", { dir: "auto" }, [pair.b.about, pair.isBoilerplate && "boilerplate"].filter(Boolean).join(" · "))],
        },
        ...metadataColumns(({ b }) => b).map((column) => ({ ...column, savedOnly: true })),
        { title: "Passages", numeric: true, value: ({ count }) => count },
        { title: "Words", savedOnly: true, value: ({ aCovered }) => aCovered },
        { title: "Share", numeric: true, value: ({ aShare }) => aShare, cell: ({ aShare }) => percent(aShare) },
        { title: "Counted", savedOnly: true, value: ({ b }) => (this.leftOut.has(b.id) ? "no" : "yes") },
      ],
      sortBy: "Share",
      noun: (count) => counted(count, this.noun),
      pageSize: 50,
    });
  }

  /** Shows the share that the ticked sources match, and returns their passages. */
  rescore() {
    const { doc, leftOut, sources } = this;
    const ticked = sources.filter((pair) => !leftOut.has(pair.b.id));
    const passages = ticked.flatMap((pair) => pair.passages);
    const [all, boilerplate] = matchedOf(doc);
    // A large report lacks some passages, so the figure starts from the job's own.
    const lost = ticked.length < sources.length ? wordsMatched(sources.flatMap((pair) => pair.passages)) - wordsMatched(passages) : 0;
    const isPartial = sources.length < doc.partnerCount;
    const matched = ticked.length || isPartial ? Math.max(all - lost, 0) : 0;
    this.score.replaceChildren(
      h("b", {}, percent(shareOf(matched, doc))), this.noun === "source" ? " reused" : " shared", ticked.length < sources.length ? "" : including(boilerplate, doc),
      h("small", {}, `${counted(matched, model.tokenName)} ${this.noun === "source" ? "from" : "also in"} `,
        `${counted(doc.partnerCount - sources.length + ticked.length, this.noun)}. `,
        isPartial && `This report has room for ${number(sources.length)} of them. `, sources.length > 0 && "Untick one to leave it out."));
    return passages;
  }
}
