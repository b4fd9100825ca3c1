// One document with each of its sources in a colour, and the share of it that is reused.

const UNFOLDED_LENGTH = 60000;
const FIRST_SOURCES = 50;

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
  const changed = (passage) => changesOf(passage, "a", start, end).reduce((sum, [from, to]) => sum + to - from, 0);
  const matched = (passage) => (passage.matched ??= wordsMatched([passage]));
  return changed(x) - changed(y) || matched(y) - matched(x) || x.pair.rank - y.pair.rank;
}

/** Both may borrow, if both are inputs and references. */
const borrowersIn = ({ a, b }) => (a === b ? [] : [[a, b], [b, a]].filter(([x, y]) => x.isInput && y.isReference).map(([x]) => x));

/** A pair as its side b sees it. */
function mirrored(pair) {
  const other = (name) => name.replace(/^[ab](?![a-z])/, (side) => (side === "a" ? "b" : "a"));
  const swapped = (row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [other(name), value]));
  if (!pair.mirror) {
    const mirror = (pair.mirror = swapped(pair));
    mirror.passages = pair.passages.map((passage) => ({ ...swapped(passage), pair: mirror }));
  }
  return pair.mirror;
}

class SourcesView {
  /** What the reader leaves out is noted on the model's pairs, so it outlasts the view. */
  constructor(root, doc, back) {
    this.doc = doc;
    this.sources = model.pairs.filter((pair) => borrowersIn(pair).includes(doc)).map((pair) => (pair.a === doc ? pair : mirrored(pair)));
    this.sources.sort((x, y) => y.aCovered - x.aCovered).forEach((pair, n) => (pair.rank = n + 1));
    this.score = h("p", { class: "score", role: "status" });
    this.pane = { element: h("div") };
    this.list = h("ol", { class: "source-list" });
    root.replaceChildren(
      h("nav", { class: "controls" },
        h("a", { href: back.hash }, back.label),
        h("span", { class: "status" }, "Click a passage to read it beside its source.")),
      h("div", { class: "with-sources" },
        h("section", { class: "pane" },
          h("header", {}, h("h2", {}, h("bdi", {}, doc.name)),
            h("p", {}, doc.about && [h("bdi", {}, doc.about), " · "], counted(doc.words, model.tokenName))),
          this.pane.element),
        h("aside", { "aria-label": "Sources" }, this.score, this.list,
          (model.notes ?? []).map((note) => h("p", { class: "hint" }, note)))));
    this.listSources(FIRST_SOURCES);
    this.rescore();
  }

  checkbox(pair) {
    const onchange = (event) => {
      pair.leftOut = !event.target.checked;
      this.rescore();
    };
    return h("input", { type: "checkbox", checked: !pair.leftOut, onchange, "aria-label": `Count ${pair.b.name}` });
  }

  listSources(most) {
    const rest = this.sources.length - most;
    this.list.replaceChildren(...this.sources.slice(0, most).map((pair) =>
      h("li", { style: sourceHue(pair) },
        this.checkbox(pair),
        h("b", { class: "rank" }, String(pair.rank)),
        h("div", {}, h("a", { href: linkTo(pair) }, h("bdi", {}, pair.b.name)),
          h("small", { dir: "auto" }, [pair.b.about, counted(pair.count, "passage"), pair.isBoilerplate && "boilerplate"].filter(Boolean).join(" · "))),
        h("span", {}, percent(pair.aShare)))));
    if (rest > 0) this.list.append(h("button", { type: "button", onclick: () => this.listSources(4 * most) }, `Show more of ${number(rest)}`));
  }

  rescore() {
    const { doc } = this;
    const ticked = this.sources.filter((pair) => !pair.leftOut);
    const passages = ticked.flatMap((pair) => pair.passages);
    // A large report lacks some passages, so the figure starts from the job's own.
    const lost = wordsMatched(this.sources.flatMap((pair) => pair.passages)) - wordsMatched(passages);
    const matched = ticked.length && Math.max(doc.borrowed - lost, 0);
    const boilerplate = ticked.length === this.sources.length ? including(doc.borrowedBoilerplate, doc) : "";
    this.score.replaceChildren(h("b", {}, percent(matched / doc.words)), " reused", boilerplate,
      h("small", {}, `${counted(matched, model.tokenName)} from ${counted(ticked.length, "source")}. Untick a source to leave it out.`));
    const old = this.pane.element;
    const { scrollTop } = old;
    this.pane = new Pane(doc, "a", passages, ([passage]) => {
      if (getSelection().isCollapsed) location.hash = linkTo(passage.pair, passage);
    }, {
      style: ({ pair }) => ({ style: sourceHue(pair), "data-source": pair.rank, title: pair.b.name }),
      order: bySharedWords,
      folds: doc.length > UNFOLDED_LENGTH,
    });
    old.replaceWith(this.pane.element);
    this.pane.element.scrollTop = scrollTop;
  }
}

const sourceHue = (pair) => `--hue: ${HUES[(pair.rank - 1) % HUES.length]}`;
