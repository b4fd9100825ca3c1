// One submission beside its sources.

/** A match that resumes within this many characters is not labelled with its number again. */
const NEARBY = 40;
localKeys.add("beside");

class SubmissionView extends ReadingView {
  constructor(root, doc, back) {
    super(back);
    Object.assign(this, { doc, score: h("p", { class: "score", role: "status" }), beside: h("section", { class: "pane", hidden: true }) });
    const { partners } = accountOf(doc);
    this.ranks = new Map(partners.map(({ partner }, n) => [partner, n + 1]));
    this.panes = [this.newPane(doc, "a", this.rescore(), {
      choose: ([run]) => run.partner && getSelection().isCollapsed && this.showPartner(run.partner, run.aStart),
      style: ({ kind, partner, isNumbered }) =>
        ({ class: kind, style: partner ? this.colour(partner) : null, "data-source": isNumbered && this.ranks.get(partner), title: partner?.name ?? null }),
    }, Infinity)];
    const files = doc.files.length === 1 && doc.name.endsWith(doc.files[0]) ? null : doc.files.join(", ");
    this.show(root, null, h("div", { class: "with-sources beside" },
      h("section", { class: "pane" },
        h("header", {}, h("h2", {}, h("bdi", {}, doc.name)),
          files && h("p", { dir: "auto" }, files), doc.problems.map((problem) => h("p", { class: "warning", dir: "auto" }, problem)),
          h("p", {}, "Reused text is coloured, and quotations are underlined. What is grey does not count.")),
        this.panes[0].element),
      h("aside", { "aria-label": "Sources" }, h("div", {}, this.score, this.table(partners)), this.beside)));
    const [offset, key] = address().query.get("beside")?.split(/ (.*)/s) ?? [];
    const shown = partners.find(({ partner }) => partnerKey(partner) === key) ?? partners[0];
    if (shown) this.showPartner(shown.partner, Number(offset) || 0);
  }

  colour(partner) {
    return colourOf(this.ranks.get(partner) - 1);
  }

  table(partners) {
    const tick = ({ partner }) => h("label", { style: this.colour(partner) },
      countingBox(`without.${this.doc.id}`, partnerKey(partner), `Count ${partner.name}`, () => this.panes[0].update({ passages: this.rescore() })),
      h("b", { class: "rank" }, String(this.ranks.get(partner))));
    const open = ({ partner }) => h("button", { type: "button", onclick: () => this.panes[0].scrollTo(this.showPartner(partner, 0).aStart) }, h("bdi", {}, partner.name));
    const share = ({ words }) => words / this.words;
    const table = sortableTable({
      name: "matches",
      columns: [
        { title: "No.", numeric: true, value: ({ partner }) => this.ranks.get(partner), cell: tick },
        { title: "Match", value: ({ partner }) => partner.name, saved: ({ partner }) => partner.id, cell: open },
        { title: "Kind", value: ({ partner }) => (partner.isInput ? "classmate" : "source") },
        { title: "Share", numeric: true, value: share, cell: (row) => classPercent(share(row)) },
        { title: "Counted", savedOnly: true, value: ({ partner }) => (setAside(`without.${this.doc.id}`).has(partnerKey(partner)) ? "no" : "yes") },
      ],
      noun: (count) => `${number(count)} ${count === 1 ? "match" : "matches"}`,
      pageSize: 50,
    });
    table.show(partners);
    return table.element;
  }

  /** Shows the shares, and returns what is to be marked. */
  rescore() {
    const { runs, words, reused, quoted } = accountOf(this.doc);
    this.words = words;
    this.score.replaceChildren(...(words ? [h("b", {}, classPercent(reused / words)), " reused, ", h("b", {}, classPercent(quoted / words)), " quoted",
      h("small", {}, `Of ${counted(words, "word")}. Untick a match to set it aside.`)] : ["Nothing to check."]));
    const marks = [];
    for (const { start, end, kind, partners } of runs.filter((run) => run.kind !== "own")) {
      const [last, partner] = [marks.at(-1), partners.toSorted((x, y) => this.ranks.get(x) - this.ranks.get(y))[0]];
      const goesOn = last?.kind === kind && last.partner === partner && start - last.aEnd < NEARBY;
      if (goesOn && !wordsOf(this.doc.text.slice(last.aEnd, start)).length) last.aEnd = end;
      else marks.push({ aStart: start, aEnd: end, aOwn: [], aChanges: [], kind, partner, isNumbered: Boolean(partner) && !goesOn });
    }
    return marks;
  }

  /** Opens a source at the match nearest to an offset of the submission, and returns that match. */
  showPartner(partner, offset) {
    const matches = this.doc.matches.filter((match) => match.partner === partner);
    const distance = ({ aStart, aEnd }) => Math.max(aStart - offset, offset - aEnd, 0);
    const match = matches.reduce((x, y) => (distance(y) < distance(x) ? y : x));
    const pane = new Pane(partner, "b", { choose: ([each]) => this.panes[0].scrollTo(each.aStart), style: () => ({ style: this.colour(partner) }) });
    pane.update({ passages: matches });
    this.beside.hidden = false;
    this.beside.replaceChildren(h("header", {}, h("h2", {}, h("bdi", {}, partner.name)), partner.about && h("p", { dir: "auto" }, partner.about),
      partner.nameForStudents && h("p", {}, "For students: ", h("bdi", {}, partner.nameForStudents))), pane.element);
    pane.select(match);
    pane.scrollTo(twinOffset({ ...match, pair: { a: this.doc, b: partner } }, "a", Math.max(offset, match.aStart)), 40);
    amendAddress({ beside: `${offset} ${partnerKey(partner)}` });
    return match;
  }
}

/** Shows the submission that the address names. False if it names none. */
async function showSubmission({ view, parts }, back) {
  if (view !== "sources") return false;
  const doc = model.documents.find(({ id }) => id === parts[0]);
  if (!doc) return (say("address", `The link names a submission that is not in this class: ${parts[0]}.`, "warning"), false);
  if (await findHits()) openReading("sources", (root) => new SubmissionView(root, doc, back));
  return true;
}
