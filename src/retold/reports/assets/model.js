// The report's data, from columns to linked objects.

const rowsOf = (columns) =>
  Object.values(columns)[0].map((_, index) => {
    const row = { index };
    for (const name in columns) row[name] = columns[name][index];
    return row;
  });

/** The included parts of a document's text. Offsets count code points, as everywhere in retold. */
class PartialText {
  constructor(parts) {
    this.parts = parts.map(([start, text]) => {
      // JavaScript strings count an emoji as two.
      const units = /[\ud800-\udfff]/.test(text) ? Array.from(text) : text;
      return { start, end: start + units.length, units };
    });
  }

  /** The index of the first part that ends after `offset`. */
  indexAfter(offset) {
    let [low, high] = [0, this.parts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.parts[middle].end > offset) high = middle;
      else low = middle + 1;
    }
    return low;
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

function loadModel(data) {
  const documents = rowsOf(data.documents);
  for (const doc of documents) Object.assign(doc, { text: new PartialText(doc.parts), partners: 0 });

  const pairs = rowsOf(data.pairs);
  for (const pair of pairs) {
    const [a, b] = [documents[pair.a], documents[pair.b]];
    Object.assign(pair, { a, b, passages: [], words: Math.min(pair.aCovered, pair.bCovered) });
    Object.assign(pair, { aShare: pair.aCovered / a.words, bShare: pair.bCovered / b.words });
    if (pair.count && a !== b) for (const doc of [a, b]) doc.partners += 1;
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
  const { tokenName, openingView } = data;
  return { documents, pairs, families: [...families.values()], tokenName, openingView };
}

function textOf(passage, side, most = Infinity) {
  const start = passage[`${side}Start`];
  return passage.pair[side].text.slice(start, Math.min(passage[`${side}End`], start + most));
}

const linkTo = (pair, passage) => `#pair/${pair.index}${passage ? `/${passage.place}` : ""}`;
