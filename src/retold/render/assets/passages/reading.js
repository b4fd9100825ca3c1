// The base class of the views that show texts: the link back, the search, the amount of context, the address.

const READING_HEIGHT = 90;
const CONTEXTS = [[USUAL_CONTEXT, "A line or two"], [1000, "A paragraph"], [5000, "A page"], [Infinity, "The whole text"]];
for (const key of ["at", "open", "hit", "context"]) localKeys.add(key);

/** A subclass sets `panes`, and then calls `show`. */
class ReadingView {
  constructor(back) {
    this.back = back;
    this.input = h("input", { type: "search", placeholder: "Find a phrase", "aria-label": "Find a phrase" });
    this.stepper = hitStepper(this.input, (by) => this.stepHit(by));
    bindControl(this.input, "q", () => this.search())();
  }

  /** `controls` go into the top bar, and `body` below it. */
  show(root, controls, ...body) {
    const context = this.panes[0].layers.length > 0 && h("label", {}, "Context ",
      h("select", { onchange: ({ target }) => {
        amendAddress({ context: target.value });
        for (const pane of this.panes) pane.update({ context: Number(target.value) });
      } }, CONTEXTS.map(([value, label]) => h("option", { value, selected: value === this.panes[0].context }, label))));
    root.replaceChildren(h("nav", { class: "controls" }, h("a", { href: this.back.href }, this.back.label),
      h("span", { class: "finder" }, this.input, this.stepper.element), context, controls), ...body);
    this.remember = debounced(() => this.input.isConnected && this.writeAddress());
    for (const pane of this.panes) pane.element.addEventListener("scroll", this.remember);
    this.restore();
    this.panes[0].element.focus({ preventScroll: true, focusVisible: false });
  }

  newPane(doc, side, passages, options, usualContext = USUAL_CONTEXT) {
    const [pane, { query }] = [new Pane(doc, side, options), address()];
    const opened = query.getAll("open").filter((range) => range[0] === side).map((range) => range.slice(1).split("-").map(Number));
    pane.update({
      passages,
      context: Number(query.get("context")) || usualContext,
      opened: opened.filter(([start, end]) => start < end),
      hits: found.byDocument.get(doc) ?? [],
    });
    return pane;
  }

  restore() {
    const { query } = address();
    const pane = this.panes.find(({ side }) => side === query.get("hit")?.[0]);
    const hit = pane?.hits.find(({ start }) => start === Number(query.get("hit").slice(1)));
    const places = query.getAll("at").map((place) => place.split("_").map(Number));
    this.stepper.show(-1, found.hits?.length ?? null);
    this.begin();
    if (hit) this.showHit(hit, pane);
    places.forEach(([offset, height], n) => offset >= 0 && this.panes[n]?.scrollTo(offset, height || 0));
  }

  /** Scrolls to where the view opens. */
  begin() {}

  /** The parts of the address that name what is shown. */
  get parts() {
    return address().parts;
  }

  writeAddress() {
    const withHit = this.panes.find(({ hit }) => hit);
    amendAddress({
      at: this.panes.map((pane) => {
        const offset = pane.offsetAt(READING_HEIGHT);
        return `${offset}_${Math.round(pane.heightOf(offset))}`;
      }),
      open: this.panes.flatMap((pane) => joined(pane.opened).map((range) => pane.side + range.join("-"))),
      hit: withHit ? withHit.side + withHit.hit.start : null,
    }, this.parts);
  }

  /** Goes to the nearest hit in the texts that are shown. For the others, the reader steps on. */
  async search() {
    if (!(await findHits()) || !this.input.isConnected) return;
    for (const pane of this.panes) pane.update({ hits: found.byDocument.get(pane.doc) ?? [], hit: null });
    this.stepper.show(-1, found.hits?.length ?? null);
    const pane = this.panes.find(({ hits }) => hits.length);
    const top = pane?.offsetAt(0);
    if (pane) this.showHit(pane.hits.find(({ start }) => start >= top) ?? pane.hits[0], pane);
  }

  async stepHit(by) {
    if (this.input.value !== found.phrase) {
      amendAddress({ q: this.input.value });
      await this.search();
      if (this.panes.some(({ hit }) => hit)) return;
    }
    const hit = hitAfter(this.panes.find((pane) => pane.hit)?.hit, by);
    const pane = this.panes.find(({ doc }) => doc === hit?.doc);
    if (pane) this.showHit(hit, pane);
    else if (hit) goToHit(hit);
  }

  showHit(hit, pane) {
    for (const each of this.panes) if (each === pane || each.hit) each.update({ hit: each === pane ? hit : null });
    pane.reveal(hit.start, hit.end);
    pane.scrollTo(hit.start);
    this.stepper.show(found.hits.indexOf(hit), found.hits.length);
    this.remember();
  }

  /** Commands besides the shared ones. */
  pressed() {}
}

function hitAfter(hit, by) {
  const [hits, index] = [found.hits ?? [], found.hits?.indexOf(hit) ?? -1];
  return hits.at(index < 0 ? Math.min(by, 0) : (index + by) % hits.length);
}

/** While the reader steps through hits by keyboard, the next view's search field takes the focus. */
let isStepping = false;
function goToHit(hit) {
  isStepping = true;
  go(linkToHit(hit));
}

const aboutOf = (doc) => doc.about && [h("bdi", {}, doc.about), " · "];
