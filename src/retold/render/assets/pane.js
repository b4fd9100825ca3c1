// One side of a pair: a document's text with its passages marked and the rest folded.

const CONTEXT = 160;
const SHORTEST_FOLD = 240;
const UNFOLD_AT_ONCE = 30000;
const LONG_TEXT = 150000;
const HUES = [235, 95, 15, 150, 305, 55, 195, 345];
// A line this long that ends without a blank line was wrapped by an editor, not by its author.
const WRAPPED_LINE = /^([^\r\n]{58,100})(\r\n?|\n)(?=[ \t]*\S)/gm;

const passageStyle = (passage) => ({
  style: `--hue: ${HUES[passage.place % HUES.length]}`,
  class: passage.boilerplate ? "boilerplate" : null,
  "data-passage": passage.place,
});

/** The same characters, with spaces for the line ends of hard-wrapped prose and for spare blank lines. */
const reflowed = (text) => text
  .replace(WRAPPED_LINE, (_, line, end) => line + " ".repeat(end.length))
  .replace(/\r(?!\n)|\f/g, "\n")
  .replace(/(\n\r?\n)([\r\n]+)/g, (_, blankLine, more) => blankLine + " ".repeat(more.length));

/**
 * Cuts a side where any passage starts or ends, and leaves out the writer's own stretches.
 * Each cut lists its passages in the order that `order` gives for it, or else shortest first.
 */
function layers(passages, side, order) {
  const length = (passage) => passage[`${side}End`] - passage[`${side}Start`];
  const waiting = passages.flatMap((passage) =>
    rangesBetween(passage[`${side}Own`], passage[`${side}Start`], passage[`${side}End`])
      .map(([start, end]) => ({ start, end, passage })));
  const edges = [...new Set(waiting.flatMap(({ start, end }) => [start, end]))].sort((x, y) => x - y);
  waiting.sort((x, y) => y.start - x.start);
  let open = [];
  return edges.slice(0, -1).flatMap((start, n) => {
    open = open.filter(({ end }) => end > start);
    while (waiting.at(-1)?.start === start) open.push(waiting.pop());
    const [end, passages] = [edges[n + 1], open.map(({ passage }) => passage)];
    passages.sort((x, y) => order(x, y, start, end) || length(x) - length(y));
    return open.length ? { start, end, passages } : [];
  });
}

/** The parts of a passage's changed words that lie between `start` and `end`. */
function changesOf(passage, side, start, end) {
  const changes = (passage[`${side}ChangedRanges`] ??= rangesOf(passage[`${side}Changes`], passage[`${side}Start`]));
  const inside = [];
  for (let n = firstWhere(changes, ([, to]) => to > start); changes[n]?.[0] < end; n += 1) {
    inside.push([Math.max(changes[n][0], start), Math.min(changes[n][1], end)]);
  }
  return inside;
}

class Pane {
  /**
   * `choose` is called with the passages under a mark that was clicked, and the click.
   * Where passages overlap, the first by `order`, or else the shortest, gives its `style`.
   */
  constructor(doc, side, passages, choose, { style = passageStyle, order = () => 0, folds = true } = {}) {
    Object.assign(this, { doc, side, choose, style, marks: new Map(passages.map((p) => [p, []])) });
    this.element = h("div", { class: "text", tabindex: 0, role: "region", "aria-label": doc.name });
    this.locator = h("bdi", { class: "locator", title: "Where the chosen passage starts in its source" });
    this.layers = layers(passages, side, order);
    this.nextLayer = 0;
    const marked = this.layers.reduce((sum, { start, end }) => sum + end - start + 2 * CONTEXT, 0);
    this.element.classList.toggle("long", marked > LONG_TEXT);
    let position = 0;
    for (const [start, end] of folds ? this.windows() : [[0, doc.length]]) {
      this.element.append(...this.folded(position, start), ...this.shown(start, end));
      position = end;
    }
    this.element.append(...this.folded(position, doc.length));
  }

  /** The ranges to show: passages with some context, and gaps too short to be worth folding. */
  windows() {
    const { text, length } = this.doc;
    const windows = [];
    for (const layer of this.layers) {
      const before = text.slice(Math.max(layer.start - CONTEXT, 0), layer.start);
      const after = text.slice(layer.end, layer.end + CONTEXT);
      const start = layer.start - [...before.replace(/^\S{0,20}\s+/, "")].length;
      const end = layer.end + [...after.replace(/\s+\S{0,20}$/, "")].length;
      const last = windows.at(-1);
      if (last && start - last[1] < SHORTEST_FOLD) last[1] = end;
      else windows.push([layer.start < CONTEXT + SHORTEST_FOLD ? 0 : start, end]);
    }
    if (windows.length && length - windows.at(-1)[1] < SHORTEST_FOLD) windows.at(-1)[1] = length;
    return windows;
  }

  shown(start, end) {
    return [...this.doc.text.stretches(start, end)].map((stretch) =>
      stretch.included ? this.marked(stretch.start, stretch.end) : this.absent(stretch.start, stretch.end));
  }

  /** A button that opens a range; only a note if the report has too little of it. */
  folded(start, end) {
    if (start >= end) return [];
    if (![...this.doc.text.stretches(start, end)].every(({ included }) => included)) {
      return [this.absent(start, end)];
    }
    const unfold = () => {
      const stop = Math.min(end, start + UNFOLD_AT_ONCE);
      const text = h("div", { class: "stretch", tabindex: -1 }, reflowed(this.doc.text.slice(start, stop)));
      button.replaceWith(text, ...this.folded(stop, end));
      text.focus({ preventScroll: true });
    };
    const button = h("button", { type: "button", class: "fold", onclick: unfold }, `Show ${counted(end - start, "more character")}`);
    return [button];
  }

  absent(start, end) {
    return h("div", { class: "fold" }, `${counted(end - start, "character")} not in this report`);
  }

  /** Must be called for ranges in order, as it goes through the layers once. */
  marked(start, end) {
    const text = new PartialText([[start, reflowed(this.doc.text.slice(start, end))]]);
    const element = h("div", { class: "stretch", style: `--characters: ${end - start}` });
    let position = start;
    for (; this.layers[this.nextLayer]?.start < end; this.nextLayer += 1) {
      const layer = this.layers[this.nextLayer];
      const [from, to] = [Math.max(layer.start, start), Math.min(layer.end, end)];
      if (from >= to) continue;
      element.append(text.slice(position, from), this.mark(text, from, to, layer.passages));
      position = to;
      if (layer.end > end) break;
    }
    element.append(text.slice(position, end));
    return element;
  }

  mark(text, start, end, passages) {
    const mark = h("mark", { ...this.style(passages[0]), onclick: (event) => this.choose(passages, event) });
    mark.classList.toggle("continued", this.lastMark?.end === start && this.lastMark.passage === passages[0]);
    this.lastMark = { end, passage: passages[0] };
    let position = start;
    for (const [from, to] of changesOf(passages[0], this.side, start, end)) {
      mark.append(text.slice(position, from), h("span", { class: "changed" }, text.slice(from, to)));
      position = to;
    }
    mark.append(text.slice(position, end));
    for (const passage of passages) this.marks.get(passage).push(mark);
    return mark;
  }

  select(passage) {
    for (const mark of this.element.querySelectorAll(".selected")) mark.classList.remove("selected");
    for (const mark of this.marks.get(passage)) mark.classList.add("selected");
    this.locator.textContent = passage[`${this.side}Locator`] ?? "";
  }

  /** Where a passage lies, in pixels from the top of the window. */
  extentOf(passage) {
    const marks = this.marks.get(passage);
    const { top } = (marks[0] ?? this.element).getBoundingClientRect();
    return { top, height: (marks.at(-1) ?? this.element).getBoundingClientRect().bottom - top };
  }

  /** Which share of a passage lies above `height` pixels from the pane's top. */
  shareAbove(passage, height) {
    const extent = this.extentOf(passage);
    return (this.element.getBoundingClientRect().top + height - extent.top) / extent.height;
  }

  scrollTo(passage, share, height) {
    const extent = this.extentOf(passage);
    const wanted = this.element.getBoundingClientRect().top + height;
    this.element.scrollTop += extent.top + share * extent.height - wanted;
  }
}
