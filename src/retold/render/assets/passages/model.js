// Loads the report's data, and turns its columns into linked objects.

const rowsOf = (columns) =>
  Object.values(columns)[0].map((_, index) => {
    const row = { index };
    for (const name in columns) row[name] = columns[name][index];
    return row;
  });

/** Binary search: the index of the first item that passes a test which all later ones pass too. */
function firstWhere(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The included parts of a document's text. Offsets count code points, as everywhere in retold. */
class PartialText {
  constructor(parts) {
    this.parts = parts.map(([start, text]) => {
      // JavaScript strings count an emoji as two.
      const units = /[\ud800-\udfff]/.test(text) ? Array.from(text) : text;
      return { start, end: start + units.length, units, text };
    });
  }

  /** The index of the first part that ends after `offset`. */
  indexAfter(offset) {
    return firstWhere(this.parts, ({ end }) => end > offset);
  }

  /** The range cut into stretches, each `included` or not. */
  *stretches(start, end) {
    for (let index = this.indexAfter(start); start < end; ) {
      const part = this.parts[index];
      const included = part !== undefined && part.start <= start;
      const stop = Math.min(end, included ? part.end : (part?.start ?? end));
      yield { start, end: stop, included };
      index += included;
      start = stop;
    }
  }

  /** As much of the range as lies in the part where it starts. */
  slice(start, end) {
    const part = this.parts[this.indexAfter(start)];
    if (!part || part.start > start) return "";
    const units = part.units.slice(start - part.start, end - part.start);
    return typeof units === "string" ? units : units.join("");
  }
}

function blobOf(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let n = 0; n < bytes.length; n += 1) bytes[n] = characters.charCodeAt(n);
  return new Blob([bytes]);
}

/** The texts of a large report are compressed. */
async function unpacked(parts) {
  if (typeof parts !== "string") return parts;
  return new Response(blobOf(parts).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

async function loadModel(data) {
  const [documents, parts] = [rowsOf(data.documents), await unpacked(data.parts)];
  for (const doc of documents) Object.assign(doc, { text: new PartialText([]), pairs: [] });
  data.withText.forEach((index, n) => (documents[index].text = new PartialText(parts[n])));

  const pairs = rowsOf(data.pairs);
  for (const pair of pairs) {
    const [a, b] = [documents[pair.a], documents[pair.b]];
    Object.assign(pair, { a, b, passages: [], words: Math.min(pair.aCovered, pair.bCovered) });
    Object.assign(pair, { aShare: pair.aCovered / a.words, bShare: pair.bCovered / b.words });
    pair.besidesBoilerplate = Math.min(pair.aCovered - pair.aCoveredBoilerplate, pair.bCovered - pair.bCoveredBoilerplate);
    pair.isBoilerplate = pair.boilerplate === pair.count;
    if (a !== b) for (const doc of [a, b]) doc.pairs.push(pair);
  }

  const families = new Map();
  for (const passage of rowsOf(data.passages)) {
    passage.pair = pairs[passage.pair];
    passage.place = passage.pair.passages.push(passage) - 1;
    passage.familySize = data.familySizes[passage.index];
    if (!families.has(passage.family)) families.set(passage.family, { passages: [], typical: passage });
    const family = families.get(passage.family);
    family.passages.push(passage);
    if (passage.similarity > family.typical.similarity) family.typical = passage;
  }
  const hasReferences = documents.some((doc) => doc.isReference);
  return { ...data.facts, documents, pairs, families: [...families.values()], hasReferences };
}

function textOf(passage, side, most = Infinity) {
  const start = passage[`${side}Start`];
  return passage.pair[side].text.slice(start, Math.min(passage[`${side}End`], start + most));
}

const otherIn = (pair, doc) => (pair.a === doc ? pair.b : pair.a);
const coveredIn = (pair, doc) => (pair.a === doc ? pair.aCovered : pair.bCovered);
const shareOf = (words, doc) => (doc.words ? words / doc.words : 0);

/** An input's pairs with its sources, or a reference's with those that draw on it; the closest first. */
const partnersOf = (doc) => (doc.partners ??= doc.pairs
  .filter((pair) => !model.hasReferences || !doc.isInput || otherIn(pair, doc).isReference)
  .sort((x, y) => coveredIn(y, doc) - coveredIn(x, doc)));

/** The words that those pairs match, and how many of them are boilerplate. */
const matchedOf = (doc) => (doc.isInput ? [doc.borrowed, doc.borrowedBoilerplate] : [doc.covered, doc.coveredBoilerplate]);

// Addresses name documents and offsets, and not rows, so that they still hold in a later report.
const placeOf = (passage) => `${passage.aStart}-${passage.bStart}`;

function linkToPair(pair, passage = null, keys = {}) {
  [pair, passage] = [pair.original ?? pair, passage?.original ?? passage];
  return hrefOf("pair", [pair.a.id, pair.b.id, ...(passage ? [placeOf(passage)] : [])], keys);
}

const linkToDocument = (doc, keys = {}) => hrefOf(doc.isInput ? "sources" : "uses", [doc.id], keys);

const likenessOf = ({ similarity, byMeaning }) => `${percent(similarity)} alike${byMeaning ? " in meaning" : ""}`;

/** A share's boilerplate, as words to put after it. */
const including = (boilerplate, doc) => (boilerplate ? `, including ${percent(boilerplate / doc.words)} boilerplate` : "");

/** The ranges that a list marks, whose numbers alternate how far to skip and how far to mark. */
function rangesOf(steps, origin) {
  const ranges = [];
  for (let n = 0, end = origin; n < steps.length; n += 2) ranges.push([(end += steps[n]), (end += steps[n + 1])]);
  return ranges;
}

/** What is left of `start` to `end` without the ranges that `steps` marks. */
function rangesBetween(steps, start, end) {
  const edges = [start, ...rangesOf(steps, start).flat(), end];
  return edges.flatMap((edge, n) => (n % 2 === 0 && edge < edges[n + 1] ? [[edge, edges[n + 1]]] : []));
}
