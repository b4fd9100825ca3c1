// Finds a phrase in a page's places. A place is a text with a lasting `key`, and says `where` it is.

let hits = null;
let hitsByPlace = new Map();
let currentHit = null;

const placeOf = (key, where, text = "") => ({ key: key.join("/").toWellFormed(), where, text });
const hitKey = ({ place, start }) => `${place.key}@${start}`;
/** Whether a row with these places stays on the page. */
const isListed = ({ places }) => !hits || places.some((place) => hitsByPlace.has(place));

/** Brings the hits up to date with the address. */
function findHits(places) {
  const { query } = address();
  const matching = (unfinished) => {
    const pattern = phrasePattern(query.get("q") ?? "", { unfinished });
    return pattern && places.flatMap((place) =>
      Array.from(place.text.matchAll(pattern), (match) => ({ place, start: match.index, end: match.index + match[0].length })));
  };
  // Whole words come first. Only if there are none may the reader still be typing the last.
  hits = matching(false);
  if (hits?.length === 0) hits = matching(true);
  hitsByPlace = Map.groupBy(hits ?? [], ({ place }) => place);
  const chosen = query.get("hit");
  currentHit = (chosen && hits?.find((hit) => hitKey(hit) === chosen)) || null;
}

/** A place's text, or a part of it, with its hits marked. */
function marked(place, from = 0, to = place.text.length) {
  const nodes = [];
  for (const hit of hitsByPlace.get(place) ?? []) {
    const [start, end] = [Math.max(hit.start, from), Math.min(hit.end, to)];
    if (start >= end) continue;
    nodes.push(place.text.slice(from, start), h("mark", { class: hit === currentHit ? "hit is-current" : "hit" }, place.text.slice(start, end)));
    from = end;
  }
  return [...nodes, place.text.slice(from, to)];
}

function hitsTable(choose) {
  const excerpt = ({ place: { text }, start, end }) =>
    excerptOf(text.slice(Math.max(start - 2 * EXCERPT_CONTEXT, 0), start), text.slice(start, end), text.slice(end, end + 2 * EXCERPT_CONTEXT));
  return sortableTable({
    name: "hits",
    columns: [
      {
        title: "Text",
        value: ({ place, start, end }) => place.text.slice(start, end + 40),
        saved: (hit) => excerpt(hit).textContent,
        cell: (hit) => h("button", { type: "button", onclick: () => choose(hit) }, excerpt(hit)),
      },
      { title: "In", value: ({ place }) => place.where },
    ],
    noun: (count) => counted(count, "hit"),
    pageSize: 5,
  });
}
