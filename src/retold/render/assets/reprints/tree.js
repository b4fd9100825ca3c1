// A family's tree on its timeline: a lane for each printing, under its parent's.

const LANE = 26;
const DAY_MILLISECONDS = 86_400_000;
// A gap is cut short if it is so many times the usual one, and takes such a share of what is left.
const [LONG_GAP, CROWDING_SHARE] = [8, 0.25];
const [MOST_BREAKS, BREAK_SHARE] = [4, 0.14];

function inTreeOrder(family) {
  const [ordered, waiting] = [[], family.printings.filter(({ parent }) => !parent).reverse()];
  while (waiting.length) {
    ordered.push(waiting.pop());
    for (const child of ordered.at(-1).children.toReversed()) waiting.push(child);
  }
  return ordered;
}

const isVague = ({ period }) => !period || period[1] > period[0] + 2;
const dayOf = (printing) => (isVague(printing) ? (printing.period[0] + printing.period[1]) / 2 : printing.period[0]);

/** The gaps in time that would crowd the other printings together, as pairs of days. */
function longGaps({ dated, period }) {
  const days = [...new Set(dated.map((printing) => Math.min(dayOf(printing), period[1])))].sort((x, y) => x - y);
  const length = ([from, to]) => to - from;
  const gaps = days.slice(1).map((day, n) => [days[n], day]).sort((x, y) => length(y) - length(x));
  const [long, usual] = [[], gaps[gaps.length >> 1]];
  let left = period && length(period);
  for (const gap of gaps.slice(0, MOST_BREAKS)) {
    if (length(gap) < LONG_GAP * length(usual) || length(gap) < CROWDING_SHARE * left) break;
    long.push(gap);
    left -= length(gap);
  }
  return long;
}

/** Gives a day's place from 0 to 1. Each break has the same width, and the rest is to scale. */
function scaleOf([first, last], breaks) {
  const toScale = breaks.reduce((days, [from, to]) => days - (to - from), last - first);
  const aDay = (1 - BREAK_SHARE * breaks.length) / (toScale || 1);
  return (day) => breaks.reduce((share, [from, to]) => {
    const inside = Math.min(Math.max(day, from), to) - from;
    return share + inside * (BREAK_SHARE / (to - from) - aDay);
  }, aDay * (Math.min(day, last) - first));
}

function axis(period, width, hasUndated, isBroken) {
  const label = (x, text, anchor) => svg("text", { x: `${x}%`, y: 17, "text-anchor": anchor }, text);
  const [first, last] = period ?? [];
  const named = (day) => new Date(Math.floor(day) * DAY_MILLISECONDS).toISOString().replace(last - first > 2000 ? /-\d\d-\d\dT.*/ : /T.*/, "");
  const shares = !period ? [] : last - first > 3 && !isBroken ? [0, 0.5, 1] : last > first ? [0, 1] : [0];
  return svg("svg", { "aria-hidden": "true" },
    shares.map((share) => label(share * width, named(first + share * (last - first)), ["start", "middle", "end"][2 * share])),
    hasUndated && label(period ? 100 : 0, "undated", period ? "end" : "start"));
}

/** Returns the element, and `mark(printing)` to show which is chosen. Arrow keys call `choose`. */
function treeOf(family, choose) {
  const ordered = inTreeOrder(family);
  const lane = new Map(ordered.map((printing, n) => [printing, n]));
  const hasUndated = family.dated.length < ordered.length;
  const [width, breaks] = [hasUndated ? 80 : 100, longGaps(family)];
  const scale = scaleOf(family.period ?? [], breaks);
  const across = (day) => `${width * scale(day)}%`;
  const depths = new Map();
  for (const printing of ordered) depths.set(printing, (depths.get(printing.parent) ?? -1) + 1);
  const x = (printing) => {
    if (!printing.period) return family.period ? "95%" : `${Math.min(8 * depths.get(printing), 100)}%`;
    return across(dayOf(printing));
  };
  const y = (printing) => (lane.get(printing) + 0.5) * LANE;

  const bands = breaks.map(([from, to]) => svg("g", { class: "break" },
    svg("rect", { x: across(from), width: `${width * BREAK_SHARE}%`, height: "100%" }),
    svg("text", { x: across(from), dx: 7, y: 17 }, duration(to - from))));
  const drawing = svg("svg", { "aria-hidden": "true" }, bands, ordered.map((printing) => {
    const { parent, period, order, confidence } = printing;
    const style = { class: order === "dated" ? null : "is-unordered", opacity: 0.25 + 0.75 * confidence };
    return [
      period && isVague(printing) && svg("line", { class: "period", x1: across(period[0]), x2: across(period[1]), y1: y(printing), y2: y(printing) }),
      parent && svg("line", { ...style, x1: x(parent), x2: x(parent), y1: y(parent), y2: y(printing) }),
      parent && svg("line", { ...style, x1: x(parent), x2: x(printing), y1: y(printing), y2: y(printing) }),
    ];
  }), ordered.map((printing) => svg("circle", { class: isVague(printing) ? "is-vague" : null, cx: x(printing), cy: y(printing), r: 4 })));

  const links = ordered.map((printing) => h("a", {
    href: linkTo(printing), tabindex: -1, title: printing.where,
    "aria-label": `${printing.where}${printing.parent ? `, from ${printing.parent.where}, ${percent(printing.confidence)} sure` : ", no source known"}`,
    onclick: (event) => event.ctrlKey || event.metaKey || (event.preventDefault(), choose(printing)),
  }, h("span", {}, lane.get(printing) + 1), h("bdi", {}, printing.date || "undated"), h("bdi", {}, [printing.series, printing.name].filter(Boolean).join(" · ")),
  // Links between printings of one day lie on top of each other at any scale.
  h("span", { class: "source" }, printing.parent && `from ${lane.get(printing.parent) + 1}`),
  h("span", {}, printing.parent && percent(printing.confidence))));

  let chosen = ordered[0];
  const element = h("div", { class: "tree", role: "group", "aria-label": "Timeline and tree", onkeydown: (event) => {
    const targets = {
      ArrowUp: ordered[lane.get(chosen) - 1], ArrowDown: ordered[lane.get(chosen) + 1],
      ArrowLeft: chosen.parent, ArrowRight: chosen.children[0], Home: ordered[0], End: ordered.at(-1),
    };
    if (isTyped(event) || !(event.key in targets)) return;
    event.preventDefault();
    if (targets[event.key]) (choose(targets[event.key]), links[lane.get(chosen)].focus());
  } }, h("div", { class: "axis" }, axis(family.period, width, hasUndated, breaks.length > 0)), h("div", { class: "lanes" }, links, drawing));

  function mark(printing) {
    Object.assign(links[lane.get(chosen)], { tabIndex: -1, ariaCurrent: null });
    Object.assign(links[lane.get((chosen = printing))], { tabIndex: 0, ariaCurrent: "true" });
    const top = lane.get(printing) * LANE;
    element.scrollTop = Math.max(Math.min(element.scrollTop, top), top + 2 * LANE - element.clientHeight);
  }
  return { element, mark };
}
