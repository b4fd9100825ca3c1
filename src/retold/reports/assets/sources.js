// One document with each of its sources in a colour, and the share of it that is reused.

const UNFOLDED_LENGTH = 60000;
const FIRST_SOURCES = 50;

/** How many words of side a lie in any of the passages. */
function wordsCovered(passages) {
  let [covered, reached] = [0, 0];
  for (const { aFirstWord, aWords } of [...passages].sort((x, y) => x.aFirstWord - y.aFirstWord)) {
    covered += Math.max(aFirstWord + aWords - Math.max(aFirstWord, reached), 0);
    reached = Math.max(reached, aFirstWord + aWords);
  }
  return covered;
}

class SourcesView {
  /** What the reader leaves out is noted on the model's pairs, so it outlasts the view. */
  constructor(root, doc, back) {
    this.doc = doc;
    this.sources = model.pairs.filter((pair) => pair.a === doc && pair.b.isReference);
    this.sources.sort((x, y) => y.aCovered - x.aCovered).forEach((pair, n) => (pair.rank = n + 1));
    this.score = h("p", { class: "score", role: "status" });
    this.pane = { element: h("div") };
    const hasBoilerplate = this.sources.some((pair) => pair.boilerplate);
    this.list = h("ol", { class: "source-list" });
    root.replaceChildren(
      h("nav", { class: "controls" },
        h("a", { href: back.hash }, back.label),
        h("span", { class: "status" }, "Click a passage to read it beside its source."),
        hasBoilerplate && h("label", {}, this.checkbox(doc, "withBoilerplate"), " Count boilerplate")),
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

  checkbox(owner, flag, inverted = false, label = null) {
    const onchange = (event) => {
      owner[flag] = event.target.checked !== inverted;
      this.rescore();
    };
    return h("input", { type: "checkbox", checked: Boolean(owner[flag]) !== inverted, onchange, "aria-label": label });
  }

  listSources(most) {
    const rest = this.sources.length - most;
    this.list.replaceChildren(...this.sources.slice(0, most).map((pair) =>
      h("li", { style: sourceHue(pair), class: pair.count ? null : "boilerplate" },
        this.checkbox(pair, "leftOut", true, `Count ${pair.b.name}`),
        h("b", { class: "rank" }, String(pair.rank)),
        h("div", {}, h("a", { href: linkTo(pair) }, h("bdi", {}, pair.b.name)),
          h("small", { dir: "auto" }, [pair.b.about, pair.count ? counted(pair.count, "passage") : "boilerplate"].filter(Boolean).join(" · "))),
        h("span", {}, pair.count > 0 && percent(pair.aShare)))));
    if (rest > 0) this.list.append(h("button", { type: "button", onclick: () => this.listSources(4 * most) }, `Show more of ${number(rest)}`));
  }

  rescore() {
    const { doc } = this;
    const passages = this.sources.filter((pair) => !pair.leftOut).flatMap((pair) => pair.passages)
      .filter((passage) => doc.withBoilerplate || !passage.boilerplate);
    const [covered, sources] = [wordsCovered(passages), new Set(passages.map(({ pair }) => pair)).size];
    this.score.replaceChildren(h("b", {}, percent(covered / doc.words)), " reused",
      h("small", {}, `${counted(covered, model.tokenName)} from ${counted(sources, "source")}. Untick a source to leave it out.`));
    const old = this.pane.element;
    const { scrollTop } = old;
    this.pane = new Pane(doc, "a", passages, ([passage]) => {
      if (getSelection().isCollapsed) location.hash = linkTo(passage.pair, passage);
    }, {
      style: ({ pair }) => ({ style: sourceHue(pair), "data-source": pair.rank, title: pair.b.name }),
      order: (x, y) => x.pair.rank - y.pair.rank,
      folds: doc.length > UNFOLDED_LENGTH,
    });
    old.replaceWith(this.pane.element);
    this.pane.element.scrollTop = scrollTop;
  }
}

const sourceHue = (pair) => `--hue: ${HUES[(pair.rank - 1) % HUES.length]}`;
