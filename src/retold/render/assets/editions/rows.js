// Draws a row: the units of A, their links, and the units of B.

const HUES = [235, 150, 310, 190, 20, 275];
const MOVED_HUE = 70;
const HIT_HUE = 95;
const DOUBTFUL = 0.8;
const CONTEXT = 160;
const STYLES = [
  ["raised", /\bsup(erscript)?\b/],
  ["lowered", /\bsub(script)?\b/],
  ["bold", /\b(b|bold|strong|head|speaker|label)\b/],
  ["capitals", /\b(sc|small-?caps)\b/i],
  ["italic", /\b(hi|i|em|emph|italics?|foreign|title|term|stage)\b/],
  ["tagged", /./],
];

const placeOf = (side, unit) => `${"AB"[side]}\u00a0${number(unit + 1)}`;

/** By start, the end of each long stretch that is far from every mark. */
function foldsOf(letters, marks) {
  const folds = new Map();
  const edges = [...(marks.length ? marks : [[0, CONTEXT]])].sort((x, y) => x[0] - y[0]);
  let start = 0;
  for (const [first, stop] of [...edges, [letters.length + CONTEXT, 0]]) {
    const end = first - CONTEXT;
    const spaceNear = (at) => at && at + Math.max(letters.slice(at, at + 20).indexOf(" "), 0);
    if (end - start > 2 * CONTEXT) folds.set(spaceNear(start), spaceNear(end));
    start = Math.max(start, stop + CONTEXT);
  }
  return folds;
}

/**
 * The text with its markup and its marks, which may overlap each other. A mark is [start, end, hue].
 * Offsets count code points.
 */
function markedText({ text, inlines = [] }, marks, folded) {
  const letters = Array.from(text);
  const folds = folded ? foldsOf(letters, marks) : new Map();
  const [hues, styles, notes] = [Array(letters.length), Array(letters.length), new Map()];
  for (const [start, end, hue] of marks) hues.fill(hue, start, end);
  for (const [start, end, name, detail = ""] of inlines) {
    if (name === "note") {
      notes.set(start, [...(notes.get(start) ?? []), detail]);
      continue;
    }
    const [style] = STYLES.find(([, pattern]) => pattern.test(`${name} ${detail}`));
    for (let at = start; at < end; at++) styles[at] = `${styles[at] ?? ""} ${style}`;
  }
  const notesAt = (at) => (notes.get(at) ?? []).map((note) => h("span", { class: "source-note" }, note));
  const paragraph = h("p", { dir: "auto" }, notesAt(0));
  for (let start = 0, end = 1; start < letters.length; end++) {
    if (folds.has(start)) {
      const unfold = () => paragraph.replaceWith(markedText({ text, inlines }, marks, false));
      paragraph.append(h("button", { type: "button", class: "fold", title: "Show all", onclick: unfold }, "…"));
      start = end = folds.get(start);
      continue;
    }
    const goesOn = hues[end] === hues[start] && styles[end] === styles[start] && !notes.has(end) && !folds.has(end);
    if (goesOn && end < letters.length) continue;
    let piece = letters.slice(start, end).join("");
    if (hues[start]) piece = h("mark", { style: `--hue: ${hues[start]}` }, piece);
    else if (/[\p{L}\p{N}]/u.test(piece)) piece = h("span", { class: "own" }, piece);
    if (styles[start]) piece = h("span", { class: styles[start] }, piece);
    paragraph.append(piece, ...notesAt(end));
    start = end;
  }
  return paragraph;
}

/**
 * `app` says where a unit's label leads, `hrefOf(side, unit)`, and may `decorate(element, thing)`
 * each unit and link.
 */
function rowElement({ units, links }, app, folded = false) {
  const hueOf = (link, index) => (link.moved ? MOVED_HUE : HUES[index % HUES.length]);
  const noteOf = ({ note }) => note && h("p", { class: "note", dir: "auto" }, note);
  const decorated = (element, thing) => (app.decorate?.(element, thing), element);

  function unitElement(unit, side) {
    const marks = [];
    links.forEach((link, index) => {
      if (link.numbers[side] !== unit.number) return;
      for (let at = 2 * side; at < link.phrases.length; at += 4) {
        marks.push([link.phrases[at], link.phrases[at + 1], hueOf(link, index)]);
      }
    });
    for (let at = 0; at < unit.hits?.length; at += 2) marks.push([unit.hits[at], unit.hits[at + 1], HIT_HUE]);
    return decorated(h("section", { class: unit.unlinked ? "unit unlinked" : "unit", "data-place": `${side}/${unit.number}` },
      h("header", {},
        h("a", { href: app.hrefOf(side, unit.number) }, placeOf(side, unit.number)),
        h("bdi", {}, unit.id), unit.page && h("bdi", {}, unit.page),
        unit.unlinked && h("b", {}, side ? "added" : "dropped")),
      markedText(unit, marks, folded), noteOf(unit)), { unit, side });
  }

  function linkElement(link, index) {
    const ends = link.numbers.map((unit, side) => h("a", { href: `#parallel/${side}/${unit}` }, placeOf(side, unit)));
    return decorated(h("div", { class: "link", style: `--hue: ${hueOf(link, index)}` },
      h("p", {}, h("b", {}, link.kind ?? "not linked"), h("span", {}, `${percent(link.similarity)} alike`)),
      link.certainty < DOUBTFUL && !link.verdict && h("p", {}, "certainty", h("span", {}, link.certainty.toFixed(2))),
      h("p", { class: link.moved ? "moved" : null }, ends[0], link.moved ? "moved" : "–", ends[1]),
      link.verdict && h("p", { class: link.verdict, title: new Date(link.when).toLocaleString() }, link.verdict, h("bdi", {}, link.who)),
      noteOf(link)), { link });
  }

  const [a, b] = units.map((some, side) => h("div", {}, some.map((unit) => unitElement(unit, side))));
  return h("article", { class: "row" }, a, h("div", { class: "between" }, links.map(linkElement)), b);
}

/** `go` takes the page's `earlier` or `later`. */
function paging({ first, items, total, earlier, later }, noun, go) {
  const button = (label, target) =>
    h("button", { type: "button", hidden: target === null, onclick: () => go(target) }, label);
  const range = items.length < total ? `${number(first + 1)}–${number(first + items.length)} of ` : "";
  return h("p", { class: "more paging" },
    button("← Earlier", earlier), h("span", { role: "status" }, range + counted(total, noun)), button("Later →", later));
}
