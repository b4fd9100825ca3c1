// Finds a phrase in the report's texts, and the passages that contain each hit.

const NOTHING_SOUGHT = { phrase: "", hits: null, byDocument: new Map(), byPair: new Map(), passages: new Set() };
let found = NOTHING_SOUGHT;

const sought = () => address().query.get("q") ?? "";

/** Brings `found` up to date with the address. False if a later search has taken over. */
async function findHits() {
  const [phrase, goesOn] = [sought(), beginSearch()];
  if (found.model === model && found.phrase === phrase) return true;
  const byDocument = new Map();
  // Whole words come first. Only if there are none may the reader still be typing the last.
  for (const unfinished of [false, true]) {
    const pattern = !byDocument.size && phrasePattern(phrase, { unfinished });
    for (const doc of pattern ? model.documents : []) {
      const hits = doc.text.parts.flatMap(({ start, text }) =>
        rangesFound(pattern, text).map(([from, to]) => ({ doc, start: start + from, end: start + to })));
      if (hits.length) byDocument.set(doc, hits);
      if (!(await goesOn())) return false;
    }
  }
  const placed = placeInPassages(byDocument);
  const isShared = (hits) => hits.some(({ passage }) => passage);
  const hits = [...byDocument.values()].sort((x, y) => isShared(y) - isShared(x)).flat();
  found = { model, phrase, hits: wordsOf(phrase).length ? hits : null, byDocument, ...placed };
  return true;
}

/** Gives each hit the most telling passage that holds it. Returns those that hold any, and each pair's first. */
function placeInPassages(byDocument) {
  const [byPair, passages] = [new Map(), new Set()];
  const worth = (passage) => passage.words - (passage.boilerplate ? 1e9 : 0);
  for (const pair of byDocument.size ? model.pairs : []) {
    for (const side of ["a", "b"].filter((each) => byDocument.has(pair[each]))) {
      for (const passage of pair.passages) {
        for (const [, , hit] of rangesIn(byDocument.get(pair[side]), passage[`${side}Start`], passage[`${side}End`])) {
          if (!hit.passage || worth(passage) > worth(hit.passage)) Object.assign(hit, { passage, side });
          if (!byPair.has(pair) || byPair.get(pair).passage.boilerplate > passage.boilerplate) byPair.set(pair, { ...hit, passage, side });
          passages.add(passage);
        }
      }
    }
  }
  return { byPair, passages };
}

const linkToHit = ({ doc, start, passage, side }) =>
  (passage ? linkToPair(passage.pair, passage, { hit: side + start }) : linkToDocument(doc, { hit: `a${start}` }));

function hitExcerpt({ doc, start, end }) {
  const from = Math.max(start - 2 * EXCERPT_CONTEXT, doc.text.parts[doc.text.indexAfter(start)].start);
  return excerptOf(doc.text.slice(from, start), doc.text.slice(start, end), doc.text.slice(end, end + 2 * EXCERPT_CONTEXT));
}

/**
 * The place on a passage's other side that corresponds to `offset` on `side`. In a long passage the same
 * share of the way can be pages off, so the words at the offset are sought near there.
 */
function twinOffset(passage, side, offset) {
  const other = side === "a" ? "b" : "a";
  const [start, end, twinStart, twinEnd] = [side, other].flatMap((each) => [passage[`${each}Start`], passage[`${each}End`]]);
  const sentence = passage[`${side}Sentences`]?.findIndex(([first, stop]) => first <= offset && offset < stop);
  if (sentence >= 0) return passage[`${other}Sentences`][sentence][0] + offset - passage[`${side}Sentences`][sentence][0];
  const guess = twinStart + Math.round(((twinEnd - twinStart) * Math.max(offset - start, 0)) / (end - start));
  const from = Math.max(twinStart, guess - 100_000);
  const near = passage.pair[other].text.slice(from, Math.min(twinEnd, guess + 100_000));
  const text = passage.pair[side].text.slice(offset, Math.min(offset + 400, end));
  const words = [...text.matchAll(/\S{1,12}/gu)];
  for (const size of [6, 3]) {
    for (let n = 0; n + size <= words.length && n < 30; n += 3) {
      const pattern = phrasePattern(text.slice(words[n].index, words[n + size]?.index), { unfinished: true });
      const places = pattern ? rangesFound(pattern, near).map(([place]) => from + place - words[n].index) : [];
      if (places.length) return Math.max(twinStart, places.reduce((x, y) => (Math.abs(y - guess) < Math.abs(x - guess) ? y : x)));
    }
  }
  return guess;
}
