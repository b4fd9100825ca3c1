// The second view: two documents side by side.

const READING_HEIGHT = 90;

class PairView {
  constructor(root, pair, first, redraw, back, withBoilerplate = true) {
    Object.assign(this, { pair, redraw, back });
    const wanted = pair.passages.filter((passage) => withBoilerplate || !passage.boilerplate);
    this.passages = wanted.length ? wanted : pair.passages;
    this.strip = positionStrip(pair, this.passages, (passage) => this.select(passage));
    this.panes = ["a", "b"].map((side, n) =>
      new Pane(pair[side], side, this.passages, (passages, event) => this.clicked(passages, this.panes[n], event)));
    this.status = h("span", { class: "status", role: "status" });
    root.replaceChildren(
      this.controls(withBoilerplate),
      this.strip.element,
      h("div", { class: "panes" }, this.panes.map((pane) => h("section", { class: "pane" }, this.heading(pane), pane.element))),
      h("p", { class: "hint" }, "Click a passage to find its twin. ", h("span", { class: "changed" }, "Changed words"),
        " are marked. Keys: ", h("kbd", {}, "n"), " next, ", h("kbd", {}, "p"), " previous, ", h("kbd", {}, "Esc"), " back."));
    const telling = this.passages.find(({ boilerplate }) => !boilerplate) ?? this.passages[0];
    this.select(this.passages.includes(first) ? first : telling);
  }

  controls(withBoilerplate) {
    const { pair } = this;
    const toggle = (event) => {
      this.redraw(pair, this.selected, event.target.checked);
      byId("pair-boilerplate").focus();
    };
    return h("nav", { class: "controls" },
      h("a", { href: this.back.hash }, this.back.label),
      this.status,
      !pair.isBoilerplate && pair.boilerplate > 0 && h("label", {},
        h("input", { type: "checkbox", id: "pair-boilerplate", checked: withBoilerplate, onchange: toggle }),
        ` Boilerplate (${number(pair.boilerplate)})`),
      h("span", {},
        h("button", { type: "button", onclick: () => this.step(-1) }, "Previous"), " ",
        h("button", { type: "button", onclick: () => this.step(1) }, "Next")));
  }

  heading({ doc, side, locator }) {
    const shared = `${percent(this.pair[`${side}Share`])} of ${counted(doc.words, model.tokenName)} shared`;
    return h("header", {},
      h("h2", {}, h("span", {}, side.toUpperCase()), h("bdi", {}, doc.name), locator),
      h("p", {}, doc.about && [h("bdi", {}, doc.about), " · "], shared, including(this.pair[`${side}CoveredBoilerplate`], doc)));
  }

  /** Where passages overlap, each click goes on to the next of them. */
  clicked(passages, pane, event) {
    if (!getSelection().isCollapsed) return; // the reader is selecting words to copy
    const passage = passages[(passages.indexOf(this.selected) + 1) % passages.length];
    // A passage can run for pages, so its twin is brought level with the very spot.
    const height = event.clientY - pane.element.getBoundingClientRect().top;
    this.highlight(passage);
    this.panes.find((other) => other !== pane).scrollTo(passage, pane.shareAbove(passage, height), height);
  }

  step(by) {
    this.select(this.passages.at((this.passages.indexOf(this.selected) + by) % this.passages.length));
  }

  select(passage) {
    this.highlight(passage);
    for (const pane of this.panes) pane.scrollTo(passage, 0, READING_HEIGHT);
  }

  highlight(passage) {
    this.selected = passage;
    for (const part of [this.strip, ...this.panes]) part.select(passage);
    const facts = [counted(passage.words, model.tokenName), `${percent(passage.similarity)} alike`];
    if (passage.familySize > 2) facts.push(`in ${number(passage.familySize)} documents`);
    if (passage.boilerplate) facts.push("boilerplate");
    const omitted = this.pair.count - this.pair.passages.length;
    if (omitted) facts.push(`${number(omitted)} more not in this report`);
    this.status.replaceChildren(
      h("b", {}, `Passage ${number(this.passages.indexOf(passage) + 1)} of ${number(this.passages.length)}`),
      ` · ${facts.join(" · ")}`);
    history.replaceState(null, "", linkTo(this.pair, passage));
  }
}
