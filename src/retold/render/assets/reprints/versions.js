// Shows the evidence for a printing's source, and a family's versions side by side.

const FIRST_VERSIONS = 20;
const READING_CONTEXT = 30;
const LONGEST_READING = 160;
const DOUBTS = {
  "same date": "Both have the same date, so only the wording says which came first.",
  "partial date": "A partial date leaves their order open, so only the wording says which came first.",
  undated: "A date is missing, so the copying may have gone the other way.",
};

/** A reading runs on to the next word, which its mark should not. */
const endOfWords = (text, start, end) => start + text.slice(start, end).trimEnd().length;

function readingIn({ text }, start, end, kind) {
  end = endOfWords(text, start, end);
  const before = text.slice(Math.max(start - READING_CONTEXT, 0), start);
  const after = text.slice(end, end + READING_CONTEXT);
  const half = LONGEST_READING / 2;
  const words = end - start > LONGEST_READING ? `${text.slice(start, start + half)} […] ${text.slice(end - half, end)}` : text.slice(start, end);
  return h("span", { dir: "auto" },
    (start > READING_CONTEXT ? before.replace(/^\S*\s/, "…") : before).toWellFormed(),
    h("mark", { class: kind }, words.toWellFormed()),
    (end + READING_CONTEXT < text.length ? after.replace(/\s\S*$/, "…") : after).toWellFormed());
}

function readingsTable(name, heading, rows, sides, noun) {
  const table = sortableTable({
    name, pageSize: 6, noun: (count) => counted(count, noun),
    columns: sides.map(([title, printing, at, kind]) => ({
      title,
      value: (row) => printing.text.slice(row[at], row[at + 1]).trim(),
      cell: (row) => readingIn(printing, row[at], row[at + 1], kind),
    })),
  });
  table.show(rows);
  return h("div", { id: name }, h("h4", {}, heading), table.element);
}

const named = (printing) => h("a", { href: linkTo(printing) }, h("bdi", {}, printing.where));

function linkOf(printing) {
  const { parent, runnerUp, confidence, delay, order, changes, support, children, start, end } = printing;
  const copies = children.length ? ` It is the nearest source of ${counted(children.length, "printing")}.` : "";
  const source = parent
    ? ["Nearest surviving source: ", named(parent), delay ? `, ${duration(delay)} earlier` : "", `. Confidence ${percent(confidence)}.`]
    : [order ? "Its source is among the printings that this report has no room for." : "No earlier source is known."];
  const scope = h("span", { class: "hint" }, ` Characters ${number(start)} to ${number(end)} of the document.`);
  return [
    h("h3", {}, h("bdi", {}, marked(printing.label))),
    h("p", {}, source, DOUBTS[order] && h("span", { class: "warning" }, ` ${DOUBTS[order]}`), copies, scope),
    parent && h("div", { class: "readings" },
      readingsTable("changes", "Changes from its source", changes, [["Source", parent, 2, "changed"], ["This printing", printing, 0, "changed"]], "change"),
      support.length
        ? readingsTable("support", ["Why not the runner-up, ", named(runnerUp)], support, [["This, as in its source", printing, 0, "shared"], ["Runner-up", runnerUp, 2, ""]], "supporting reading")
        : h("div", {}, h("h4", {}, "Why this source"), runnerUp
          ? h("p", {}, "No clear reading speaks for it against the runner-up, ", named(runnerUp), ". Among equals, the earlier is likelier.")
          : h("p", {}, "No other printing here can be it."))),
  ];
}

/** The lines of a printing, with its readings and any hits marked. */
function linesOf({ text, place, lines, changes, support }) {
  const marks = [[changes, "changed"], [support, "shared"]]
    .flatMap(([rows, kind]) => rows.map(([start, end]) => ({ start, end: endOfWords(text, start, end), kind })))
    .sort((x, y) => x.start - y.start);
  let next = 0;
  return lines.slice(1).map((to, line) => {
    let from = lines[line];
    const nodes = [];
    for (; next < marks.length && (marks[next].start < to || line === lines.length - 2); next++) {
      const start = Math.max(marks[next].start, from);
      const end = Math.max(Math.min(marks[next].end, to), start);
      nodes.push(...marked(place, from, start));
      if (from < to || marks[next].start === marks[next].end) nodes.push(h("mark", { class: marks[next].kind }, marked(place, start, end)));
      from = end;
      if (marks[next].end > to) break;
    }
    return [...nodes, ...marked(place, from, to)];
  });
}

/** The chosen printing stands between its source and the runner-up, and the others follow by date. */
function versionsOf(chosen, redraw) {
  const all = [...new Set([chosen.parent, chosen, chosen.runnerUp, ...chosen.family.printings])].filter(Boolean);
  const shown = all.slice(0, Number(address().query.get("versions")) || FIRST_VERSIONS);
  const roles = new Map([[chosen.runnerUp, "Runner-up"], [chosen.parent, "Its source"], [chosen, "Chosen"]]);
  const columns = shown.map(linesOf);
  const style = (printing) => (printing === chosen ? "is-chosen" : null);
  return [
    h("h3", {}, "Versions"),
    h("p", { class: "hint" }, "Each shows ", h("mark", { class: "changed" }, "its changes from its own source"), " and ",
      h("mark", { class: "shared" }, "the readings that it shares with that source and not with the runner-up"), ". ‸ marks a cut."),
    h("div", { class: "versions", tabindex: 0, role: "region", "aria-label": "Versions" }, h("table", { class: "listing" },
      h("thead", {}, h("tr", {}, shown.map((printing) => h("th", { scope: "col", class: style(printing) }, named(printing),
        h("small", {}, roles.get(printing) ?? (printing.parent ? ["From ", h("bdi", {}, printing.parent.where)] : "No source known")))))),
      h("tbody", {}, columns[0].map((_, line) => h("tr", {}, columns.map((column, n) => h("td", { dir: "auto", class: style(shown[n]) }, column[line]))))))),
    h("p", { class: "more" }, `${shown.length < all.length ? `${number(shown.length)} of ` : ""}${counted(all.length, "version")}`,
      shown.length < all.length && h("button", { type: "button", onclick: () => {
        amendAddress({ versions: shown.length + Math.min(3 * shown.length, 200) });
        redraw();
        document.querySelector(".versions").focus();
      } }, "Show more")),
  ];
}
