// Two documents side by side.

localKeys.add("from");

function pointAtTwins({ target, currentTarget }) {
  const twins = target.closest(".sentence")?.dataset.twins;
  for (const each of currentTarget.querySelectorAll(".sentence")) each.classList.toggle("is-pointed-at", each.dataset.twins === twins);
}

class PairView extends ReadingView {
  constructor(root, pair, first, back) {
    super(back);
    this.pair = pair;
    this.choosePassages(first);
    this.panes = ["a", "b"].map((side, n) =>
      this.newPane(pair[side], side, this.passages, { choose: (passages, event) => this.clicked(passages, this.panes[n], event) }));
    this.status = h("span", { class: "status", role: "status" });
    const button = (label, by) => h("button", { type: "button", onclick: () => this.step(by) }, label);
    this.show(root,
      !pair.isBoilerplate && pair.boilerplate > 0 && this.boilerplateBox(),
      h("div", { class: "controls" }, this.status, h("span", {}, button("Previous", -1), " ", button("Next", 1))),
      this.strip.element,
      h("div", { class: "panes", onpointerover: pointAtTwins }, this.panes.map((pane) => h("section", { class: "pane" }, this.heading(pane), pane.element))),
      h("p", { class: "hint" }, "Click a passage to find its twin. ", h("span", { class: "changed" }, "Changed words"),
        " are marked. ", this.passages.some(({ aSentences }) => aSentences?.length) && "Sentences with the same number answer to each other. ", "Keys: ", h("kbd", {}, "n"), " next, ", h("kbd", {}, "p"), " previous, ", h("kbd", {}, "/"), " find, ", h("kbd", {}, "Esc"), " back."));
  }

  choosePassages(first) {
    const wanted = this.pair.passages.filter((passage) => showsBoilerplate() || !passage.boilerplate || passage === first);
    this.passages = wanted.length ? wanted : this.pair.passages;
    this.selected = first ?? this.passages.find(({ boilerplate }) => !boilerplate) ?? this.passages[0];
    const strip = positionStrip(this.pair, this.passages, (passage) => this.select(passage));
    this.strip?.element.replaceWith(strip.element);
    this.strip = strip;
  }

  boilerplateBox() {
    const box = h("input", { type: "checkbox", id: "pair-boilerplate", checked: true });
    bindControl(box, "boilerplate", () => {
      this.choosePassages(this.selected.boilerplate ? null : this.selected);
      for (const pane of this.panes) pane.update({ passages: this.passages });
      this.select(this.selected);
    })();
    return h("label", {}, box, ` Boilerplate (${number(this.pair.boilerplate)})`);
  }

  heading({ doc, side, locator }) {
    const shared = `${percent(this.pair[`${side}Share`])} of ${counted(doc.words, model.tokenName)} shared`;
    return h("header", {},
      h("h2", {}, h("span", {}, side.toUpperCase()), h("bdi", {}, doc.name), locator),
      h("p", {}, aboutOf(doc), shared, including(this.pair[`${side}CoveredBoilerplate`], doc),
        model.pairs.length > 1 && [" · ", h("a", { href: linkToDocument(doc), class: "screen-only" }, doc.isInput ? "All its sources" : "All that draw on it")]));
  }

  get parts() {
    return [this.pair.a.id, this.pair.b.id, placeOf(this.selected)];
  }

  begin() {
    this.highlight(this.selected);
    for (const pane of this.panes) pane.scrollTo(this.selected[`${pane.side}Start`]);
  }

  /** Where passages overlap, each click goes on to the next of them. */
  clicked(passages, pane, event) {
    if (!getSelection().isCollapsed) return; // the reader is selecting words to copy
    const passage = passages[(passages.indexOf(this.selected) + 1) % passages.length];
    const offset = Math.max(pane.offsetAt(event.clientY - pane.top - 20), passage[`${pane.side}Start`]);
    this.bringTwin(passage, pane, offset);
    this.writeAddress();
  }

  /** A passage can run for pages, so the other side is scrolled to the matching spot. */
  bringTwin(passage, pane, offset) {
    this.highlight(passage);
    this.panes.find((other) => other !== pane).scrollTo(twinOffset(passage, pane.side, offset), pane.heightOf(offset));
  }

  showHit(hit, pane) {
    super.showHit(hit, pane);
    const holds = (passage) => passage[`${pane.side}Start`] < hit.end && hit.start < passage[`${pane.side}End`];
    const passage = [this.selected, ...this.passages].find(holds);
    if (passage) return this.bringTwin(passage, pane, hit.start);
    for (const each of this.panes) each.locator.textContent = "";
    this.status.replaceChildren(h("b", {}, "This hit is in no passage of this pair."));
  }

  step(by, isHeld = false) {
    this.select(this.passages.at((this.passages.indexOf(this.selected) + by) % this.passages.length), isHeld);
  }

  /** Browsers limit how often the address may change, and a held key repeats faster than that. */
  select(passage, isHeld = false) {
    this.selected = passage;
    this.begin();
    if (isHeld) this.remember();
    else this.writeAddress();
  }

  pressed({ key, repeat }) {
    if (key === "n" || key === "p") this.step(key === "n" ? 1 : -1, repeat);
  }

  highlight(passage) {
    this.selected = passage;
    for (const part of [this.strip, ...this.panes]) part.select(passage);
    const facts = [counted(passage.words, model.tokenName), likenessOf(passage)];
    if (passage.familySize > 2) facts.push(`in ${number(passage.familySize)} documents`);
    if (passage.boilerplate) facts.push("boilerplate");
    const omitted = this.pair.count - this.pair.passages.length;
    if (omitted) facts.push(`${number(omitted)} more not in this report`);
    this.status.replaceChildren(
      h("b", {}, `Passage ${number(this.passages.indexOf(passage) + 1)} of ${number(this.passages.length)}`),
      ` · ${facts.join(" · ")}`);
  }
}
