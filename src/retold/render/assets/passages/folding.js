// Which parts of a text are shown and which are folded, in blocks that are drawn one at a time.

const SHORTEST_FOLD = 240;
const BLOCK_CHARACTERS = 4000;
const CHARACTERS_A_FOLD = 150;

/** The ranges in order, and made one where a gap is too short to fold. */
function joined(ranges) {
  const all = [];
  for (const [start, end] of ranges.toSorted((x, y) => x[0] - y[0])) {
    const last = all.at(-1);
    if (last && start - last[1] < SHORTEST_FOLD) last[1] = Math.max(last[1], end);
    else all.push([start < SHORTEST_FOLD ? 0 : start, end]);
  }
  return all;
}

/** What to show of the ranges: whole words. */
function windowsOf(doc, ranges) {
  const windows = joined(ranges);
  if (windows.length && doc.length - windows.at(-1)[1] < SHORTEST_FOLD) windows.at(-1)[1] = doc.length;
  return windows.map(([start, end]) => [
    start && start + codePointsIn(doc.text.slice(start, start + 21).match(/^\S*\s+|/)[0]),
    end < doc.length ? end - codePointsIn(doc.text.slice(Math.max(end - 21, 0), end).match(/\s+\S*$|$/)[0]) : end,
  ]);
}

/** A block ends a line, so it is best cut where the text ends one. */
function cutBefore(doc, start, limit) {
  const text = doc.text.slice(start, limit);
  const [upToBreak] = [/^.{1000,}\n\r?\n/su, /^.{1000,}\n/su, /^.{1000,}[.!?。]\s/su, /^.{1000,}\s/su].reduce((found, pattern) => found ?? text.match(pattern), null) ?? [text];
  return start + codePointsIn(upToBreak);
}

/** The whole text as pieces, whose `kind` is "text", "fold", or "absent" from the report. */
function* piecesOf(doc, windows) {
  const edges = [0, ...windows.flat(), doc.length];
  for (let n = 0; n + 1 < edges.length; n += 1) {
    for (let { start, end, included } of doc.text.stretches(edges[n], edges[n + 1])) {
      const kind = !included ? "absent" : n % 2 || end - start < SHORTEST_FOLD / 4 ? "text" : "fold";
      while (kind === "text" && end - start > BLOCK_CHARACTERS) yield { kind, start, end: (start = cutBefore(doc, start, start + BLOCK_CHARACTERS)) };
      yield { kind, start, end };
    }
  }
}

/** `size` is about how many characters would fill as much room. */
function blocksOf(doc, windows) {
  const blocks = [];
  for (const piece of piecesOf(doc, windows)) {
    if (!(blocks.at(-1)?.size < BLOCK_CHARACTERS / 2)) blocks.push({ start: piece.start, pieces: [], size: 0 });
    const block = blocks.at(-1);
    block.pieces.push(piece);
    block.end = piece.end;
    block.size += piece.kind === "text" ? piece.end - piece.start : CHARACTERS_A_FOLD;
  }
  return blocks;
}
