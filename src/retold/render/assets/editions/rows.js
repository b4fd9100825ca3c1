// Draws a row: the units of A, their links, and the units of B.

const HUES = [235, 150, 310, 190, 20, 275];
const MOVED_HUE = 70;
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
const sideNamed = (letter) => Number(letter === "B");
const parallelHref = (side, id) => hrefOf("parallel", ["AB"[side], id]);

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
 * Offsets count code points. If the text `isFolded`, only the surroundings of its hits or marks show.
 */
function markedText(unit, marks, isFolded) {
  const [letters, inlines, hits] = [Array.from(unit.text), unit.inlines ?? [], unit.hits ?? []];
  const folds = isFolded ? foldsOf(letters, hits.length ? hits : marks) : new Map();
  const [hues, styles, notes] = [Array(letters.length), Array(letters.length), new Map()];
  for (const [start, end, hue] of marks) hues.fill(hue, start, end);
  // A hit is one element, whatever markup it crosses.
  const hitAt = Array(letters.length);
  for (const [start, end] of hits) {
    hitAt.fill(h("mark", { class: "hit" }), start, end);
    hues.fill(undefined, start, end);
  }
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
      const unfold = () => paragraph.replaceWith(markedText(unit, marks, false));
      paragraph.append(h("button", { type: "button", class: "fold", title: "Show all", onclick: unfold }, "…"));
      start = end = folds.get(start);
      continue;
    }
    const goesOn = [hues, styles, hitAt].every((each) => each[end] === each[start]) && !notes.has(end) && !folds.has(end);
    if (goesOn && end < letters.length) continue;
    let piece = letters.slice(start, end).join("");
    if (hues[start]) piece = h("mark", { style: `--hue: ${hues[start]}` }, piece);
    else if (!hitAt[start] && /[\p{L}\p{N}]/u.test(piece)) piece = h("span", { class: "own" }, piece);
    if (styles[start]) piece = h("span", { class: styles[start] }, piece);
    if (hitAt[start]) paragraph.append(hitAt[start]);
    (hitAt[start] ?? paragraph).append(piece);
    (hitAt[end] && hitAt[end] === hitAt[start] ? hitAt[end] : paragraph).append(...notesAt(end));
    start = end;
  }
  return paragraph;
}

/**
 * `app` says where a unit's label leads, `hrefOf(side, id)`, and may `decorate(element, thing)`
 * each unit and link.
 */
function rowElement({ units, links }, app, isFolded = false) {
  const hueOf = (link, index) => (link.moved ? MOVED_HUE : HUES[index % HUES.length]);
  const noteOf = (note) => note && h("p", { class: "note", dir: "auto" }, note);
  const decorated = (element, thing) => (app.decorate?.(element, thing), element);

  function unitElement(unit, side) {
    const marks = [];
    links.forEach((link, index) => {
      if (link.numbers[side] !== unit.number) return;
      for (let at = 2 * side; at < link.phrases.length; at += 4) {
        marks.push([link.phrases[at], link.phrases[at + 1], hueOf(link, index)]);
      }
    });
    const label = placeOf(side, unit.number);
    return decorated(h("section", { class: unit.unlinked ? "unit unlinked" : "unit", "data-place": `${side}/${unit.number}` },
      h("header", {},
        h("a", { href: app.hrefOf(side, unit.id) }, unit.hits?.length === 0 ? h("mark", { class: "hit" }, label) : label),
        h("bdi", {}, unit.id), unit.page && h("bdi", {}, unit.page),
        unit.unlinked && h("b", {}, side ? "added" : "dropped")),
      markedText(unit, marks, isFolded), noteOf(unit.note), unit.stray_notes?.map(noteOf)), { unit, side });
  }

  function linkElement(link, index) {
    const ends = link.numbers.map((unit, side) => h("a", { href: parallelHref(side, link.ids[side]) }, placeOf(side, unit)));
    return decorated(h("div", { class: "link", style: `--hue: ${hueOf(link, index)}` },
      h("p", {}, h("b", {}, link.kind ?? "not linked"), h("span", {}, `${percent(link.similarity)} alike`)),
      link.certainty < DOUBTFUL && !link.verdict && h("p", {}, "certainty", h("span", {}, link.certainty.toFixed(2))),
      h("p", { class: link.moved ? "moved" : null }, ends[0], link.moved ? "moved" : "–", ends[1]),
      link.verdict && h("p", { class: link.verdict, title: new Date(link.when).toLocaleString() }, link.verdict, h("bdi", {}, link.who)),
      noteOf(link.note)), { link });
  }

  const [a, b] = units.map((some, side) => h("div", {}, some.map((unit) => unitElement(unit, side))));
  return h("article", { class: "row" }, a, h("div", { class: "between" }, links.map(linkElement)), b);
}

/** `turn` takes the page's `earlier` or `later`. */
function paging({ first, items, total, earlier, later }, noun, turn) {
  const button = (label, target) =>
    h("button", { type: "button", hidden: target === null, onclick: () => turn(target) }, label);
  const range = items.length < total ? `${number(first + 1)}–${number(first + items.length)} of ` : "";
  return h("p", { class: "more paging" },
    button("← Earlier", earlier), h("span", { role: "status" }, range + counted(total, noun)), button("Later →", later));
}
