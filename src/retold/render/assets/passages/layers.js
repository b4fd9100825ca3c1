// What is marked in a text: passages, which may overlap, their changed words, and hits.

const HUES = [235, 95, 15, 150, 305, 55, 195, 345];

/** Hues that are closer than these eight look alike, so each further eight are also deeper in tone. */
function colourOf(n) {
  const round = Math.floor(n / HUES.length);
  return `--hue: ${HUES[n % HUES.length] + ((round * 17) % 44)}; --depth: ${round % 3}`;
}

const passageStyle = (passage) => ({
  style: colourOf(passage.place % HUES.length),
  class: passage.boilerplate ? "boilerplate" : null,
  "data-passage": passage.place,
});

/** Those of some ascending ranges that reach into `start` to `end`, cut to fit, each with the whole. */
function rangesIn(ranges, start, end) {
  const inside = [];
  for (let n = firstWhere(ranges, (range) => range.end > start); ranges[n]?.start < end; n += 1) {
    inside.push([Math.max(ranges[n].start, start), Math.min(ranges[n].end, end), ranges[n]]);
  }
  return inside;
}

/** Nodes for `start` to `end`: from `inside(from, to, range)` for the ranges, and from `between(from, to)` for the rest. */
function interleaved(ranges, start, end, inside, between) {
  const nodes = [];
  for (const [from, to, range] of rangesIn(ranges, start, end)) {
    nodes.push(...between(start, from), inside(from, to, range));
    start = to;
  }
  return [...nodes, ...between(start, end)];
}

/**
 * Cuts a side where any passage starts or ends, and leaves out the stretches that the writer inserted.
 * Each cut lists its passages in the order that `order` gives for it, or else shortest first.
 */
function layers(passages, side, order) {
  const length = (passage) => passage[`${side}End`] - passage[`${side}Start`];
  const waiting = passages.flatMap((passage) =>
    rangesBetween(passage[`${side}Own`], passage[`${side}Start`], passage[`${side}End`])
      .map(([start, end]) => ({ start, end, passage })));
  const edges = [...new Set(waiting.flatMap(({ start, end }) => [start, end]))].sort((x, y) => x - y);
  waiting.sort((x, y) => y.start - x.start);
  let open = [];
  return edges.slice(0, -1).flatMap((start, n) => {
    open = open.filter(({ end }) => end > start);
    while (waiting.at(-1)?.start === start) open.push(waiting.pop());
    const [end, passages] = [edges[n + 1], open.map(({ passage }) => passage)];
    passages.sort((x, y) => order(x, y, start, end) || length(x) - length(y));
    return open.length ? { start, end, passages } : [];
  });
}

const changesOf = (passage, side) => (passage[`${side}ChangedRanges`] ??=
  rangesOf(passage[`${side}Changes`], passage[`${side}Start`]).map(([start, end]) => ({ start, end })));

/** Where a passage was matched by meaning: the sentences of one side, numbered like their partners on the other. */
function sentencesOf(passage, side) {
  const all = (passage[`${side}Sentences`] ?? []).map(([start, end], n) => ({ start, end, n })).sort((x, y) => x.start - y.start);
  let reached = 0;
  return all.filter(({ start, end }) => start >= reached && (reached = end));
}
