// Shows a document's text with its passages marked. Laying out a whole book takes seconds, so a block is
// drawn only when it nears the viewport. The pane therefore scrolls by offsets in the text, never by pixels.
// CSS `content-visibility` would not do: it guesses the heights of the blocks above, so a jump lands
// in the wrong place.

const USUAL_CONTEXT = 160;
const UNFOLD_AT_ONCE = 2000;
const BLOCKS_DRAWN_AT_ONCE = 25;
// A line this long that ends without a blank line was wrapped by an editor, not by its author.
const WRAPPED_LINE = /^([^\r\n]{58,100})(\r\n?|\n)(?=[ \t]*\S)/gm;

/** The same characters, with spaces for the line ends of hard-wrapped prose and for spare blank lines. */
const reflowed = (text) => text
  .replace(WRAPPED_LINE, (_, line, end) => line + " ".repeat(end.length))
  .replace(/\r(?!\n)|\f/g, "\n")
  .replace(/(\n\r?\n)([\r\n]+)/g, (_, blankLine, more) => blankLine + " ".repeat(more.length));

class Pane {
  /**
   * `choose` is called with the passages under a mark that was clicked, and the click.
   * Where passages overlap, the first by `order`, or else the shortest, gives its `style`.
   * Nothing is shown until the first `update`.
   */
  constructor(doc, side, { choose = null, style = passageStyle, order = () => 0 } = {}) {
    Object.assign(this, { doc, side, choose, style, order, layers: [], blocks: [], context: USUAL_CONTEXT, opened: [], hits: [] });
    this.element = h("div", { class: "text", tabindex: 0, role: "region", "aria-label": doc.name });
    this.locator = h("bdi", { class: "locator", title: "Where the chosen passage starts in its source" });
    this.observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) if (isIntersecting && target.isConnected) this.draw(target.block);
    }, { root: this.element, rootMargin: "150% 0px" });
  }

  /** Sets any of `passages`, `context`, `opened`, `hits` and `hit`. The text at `anchor` stays where it is. */
  update({ passages, ...changes }, anchor = this.element.scrollTop ? this.offsetAt(READING_HEIGHT) : null) {
    const height = anchor === null ? null : this.heightOf(anchor);
    Object.assign(this, changes);
    if (passages) this.layers = layers(passages, this.side, this.order);
    const around = this.layers.map(({ start, end }) => [start - this.context, end + this.context]);
    const shown = this.context < Infinity && around.length ? [...around, ...this.opened] : [[0, this.doc.length]];
    this.blocks = blocksOf(this.doc, windowsOf(this.doc, shown));
    this.observer.disconnect();
    this.element.replaceChildren(...this.blocks.map((block) =>
      (block.element = Object.assign(h("div", { class: "block", style: `--characters: ${block.size}` }), { block }))));
    if (this.blocks.length <= BLOCKS_DRAWN_AT_ONCE) this.drawAll();
    else for (const { element } of this.blocks) this.observer.observe(element);
    if (height !== null) this.scrollTo(anchor, height);
  }

  drawAll() {
    for (const block of this.blocks) this.fill(block);
  }

  fill(block) {
    if (block.isDrawn) return;
    block.isDrawn = true;
    block.element.removeAttribute("style");
    block.element.append(...block.pieces.map((piece) => (piece.element = this[piece.kind](piece))));
  }

  /** Draws a block, and corrects the scrolling for its real height so that the visible text stays put. */
  draw(block) {
    if (block.isDrawn) return;
    const [before, { scrollTop }] = [block.element.getBoundingClientRect(), this.element];
    this.fill(block);
    if (scrollTop && before.top < this.top) this.element.scrollTop = scrollTop + block.element.getBoundingClientRect().height - before.height;
  }

  absent({ start, end }) {
    return h("div", { class: "fold" }, `${counted(end - start, "character")} not in this report`);
  }

  fold({ start, end }) {
    const button = (label, from, to, anchor) => h("button", { type: "button", onclick: () => {
      this.update({ opened: [...this.opened, [from, to]] }, anchor);
      this.element.focus({ preventScroll: true });
      this.element.dispatchEvent(new Event("scroll"));
    } }, label);
    const [isLong, above] = [end - start > 2 * UNFOLD_AT_ONCE, Math.max(start - 1, 0)];
    return h("div", { class: "fold" },
      isLong && start > 0 && button("↓ Read on", start, start + UNFOLD_AT_ONCE, above),
      button(`Show ${isLong ? "all " : ""}${counted(end - start, "character")}`, start, end, start ? above : end),
      isLong && end < this.doc.length && button("↑ Read back", end - UNFOLD_AT_ONCE, end, end));
  }

  text({ start, end }) {
    const text = new PartialText([[start, reflowed(this.doc.text.slice(start, end))]]);
    const plain = (from, to) => [text.slice(from, to)];
    const withHits = (inner) => (from, to) => interleaved(this.hits, from, to,
      (first, last, hit) => h("mark", { class: hit === this.hit ? "hit is-current" : "hit" }, inner(first, last)), inner);
    let last = null;
    const marked = (from, to, { start: layerStart, passages }) => {
      const changed = (first, stop) => interleaved(changesOf(passages[0], this.side), first, stop,
        (...range) => h("span", { class: "changed" }, plain(...range)), plain);
      const sentence = (first, stop, { start: opening, n }) => h("span",
        { class: "sentence", "data-twins": `${passages[0].index}.${n}`, "data-number": first === opening && n + 1 }, withHits(changed)(first, stop));
      const mark = h("mark", { ...this.style(passages[0]), onclick: (event) => this.choose(passages, event) },
        interleaved(sentencesOf(passages[0], this.side), from, to, sentence, withHits(changed)));
      mark.classList.add("passage");
      mark.classList.toggle("continued", from > layerStart || (last?.end === from && last.passage === passages[0]));
      mark.classList.toggle("selected", passages.includes(this.selected));
      last = { end: to, passage: passages[0] };
      return Object.assign(mark, { passages });
    };
    return h("div", { class: "stretch" }, interleaved(this.layers, start, end, marked, withHits(plain)));
  }

  select(passage) {
    this.selected = passage;
    for (const mark of this.element.querySelectorAll(".passage")) mark.classList.toggle("selected", mark.passages.includes(passage));
    this.locator.textContent = passage[`${this.side}Locator`] ?? "";
  }

  /** Unfolds a range, if any of it is folded. */
  reveal(start, end) {
    const pieces = rangesIn(this.blocks, start, end).flatMap(([, , block]) => rangesIn(block.pieces, start, end));
    if (pieces.some(([, , { kind }]) => kind === "fold")) this.update({ opened: [...this.opened, [Math.max(start - 2 * USUAL_CONTEXT, 0), end + 2 * USUAL_CONTEXT]] });
  }

  get top() {
    return this.element.getBoundingClientRect().top;
  }

  /** How many pixels below the pane's top the character at `offset` is. */
  heightOf(offset) {
    const index = Math.min(firstWhere(this.blocks, ({ end }) => end > offset), this.blocks.length - 1);
    if (index < 0) return 0;
    for (const block of this.blocks.slice(Math.max(index - 2, 0), index + 3)) this.draw(block);
    const { pieces } = this.blocks[index];
    const piece = pieces.find(({ end }) => end > offset) ?? pieces.at(-1);
    if (piece.kind !== "text") return piece.element.getBoundingClientRect().top - this.top;
    let units = this.doc.text.slice(piece.start, offset).length;
    const [walker, range] = [document.createTreeWalker(piece.element, NodeFilter.SHOW_TEXT), new Range()];
    for (let node; (node = walker.nextNode()); units -= node.length) {
      if (units >= node.length) continue;
      // Spare white space has no box, so the next letter stands in for it.
      const letter = Math.max(units, 0) + node.data.slice(Math.max(units, 0)).search(/\S|$/);
      if (letter === node.length) continue;
      range.setStart(node, letter);
      range.setEnd(node, node.length);
      const box = [...range.getClientRects()].find(({ width }) => width);
      if (box) return box.top - this.top;
    }
    return piece.element.getBoundingClientRect().bottom - this.top;
  }

  /** The offset of the first line that starts at `height` or below it. */
  offsetAt(height) {
    const isBelow = ({ element }) => element.getBoundingClientRect().bottom - this.top > height;
    const block = this.blocks[firstWhere(this.blocks, isBelow)];
    if (!block?.isDrawn) return block?.start ?? 0;
    const piece = block.pieces.find(isBelow) ?? block.pieces.at(-1);
    if (piece.kind !== "text") return piece.start;
    const offsets = Array.from({ length: piece.end - piece.start }, (_, n) => piece.start + n);
    return piece.start + firstWhere(offsets, (offset) => this.heightOf(offset) >= height - 1);
  }

  scrollTo(offset, height = READING_HEIGHT) {
    const distance = this.heightOf(offset) - height; // first, since drawing may scroll
    this.element.scrollTop += distance;
  }
}
