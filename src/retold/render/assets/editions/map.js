// The whole alignment at a glance: A along the top, B along the bottom, and the links between.

/** `rows` are those on show. A click calls `choose` with a side and the number of a unit. */
function mapElement({ names, sizes, runs, unlinked }, rows, choose) {
  const x = (side, unit) => ((1000 * unit) / sizes[side]).toFixed(2);
  const ribbon = ([a0, a1, b0, b1]) => `M${x(0, a0)} 8H${x(0, a1 + 1)}L${x(1, b1 + 1)} 64H${x(1, b0)}Z`;
  const block = (side, first, last) => `M${x(side, first)} ${64 * side}H${x(side, last + 1)}v8H${x(side, first)}Z`;
  const path = (name, parts) => svg("path", { class: name, d: parts.flat().join("") });
  const shown = [0, 1].map((side) => rows.flatMap(({ units }) => units[side].map((unit) => unit.number)));
  const moved = runs.filter((run) => run[4]);
  // One unit among thousands is thinner than a pixel. Outlines show it, unless they would fill the map.
  const hair = Math.min(1, 150 / (moved.length + unlinked.flat().length + 1));
  const drawing = svg("svg", {
    viewBox: "0 0 1000 72", preserveAspectRatio: "none", style: `--hair: ${hair}`,
    role: "img", "aria-label": "The links between the two editions",
    onclick: ({ clientX, clientY }) => {
      const { left, top, width, height } = drawing.getBoundingClientRect();
      const side = Number(clientY - top > height / 2);
      choose(side, Math.max(Math.min(Math.floor(((clientX - left) / width) * sizes[side]), sizes[side] - 1), 0));
    },
  },
  path("track", sizes.map((size, side) => block(side, 0, size - 1))),
  path("in-order", runs.filter((run) => !run[4]).map(ribbon)),
  path("moved", moved.map(ribbon)),
  path("unlinked", unlinked.map((units, side) => units.map((unit) => block(side, unit, unit)))),
  path("here", shown.map((units, side) => (units.length ? block(side, units[0], units.at(-1)) : ""))));
  const name = (side) => h("span", {}, h("b", {}, `${"AB"[side]} `), h("bdi", {}, names[side]), ` · ${counted(sizes[side], "unit")}`);
  const key = [["in order", "accent"], ["moved", "moved"], ["dropped or added", "gone"]]
    .map(([label, colour]) => h("i", { style: `--colour: var(--${colour})` }, label));
  return h("div", { class: "map" }, h("p", {}, name(0), h("span", { class: "key" }, key)), drawing, h("p", {}, name(1)));
}
