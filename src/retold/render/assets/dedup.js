// The report of near-duplicates: what a run gives at each threshold.

const CONTEXT = 70;
const LONG_CHANGE = 200;
const SHOWN_AT_FIRST = 1500;
const GAP = " … ";
const keeperRole = data.against ? "Reference" : "Kept";

const askedThreshold = () => address().query.get("threshold");
const askedStep = () => data.steps.find(({ threshold }) => threshold === Number(askedThreshold()));
const chosenStep = () => askedStep() ?? data.steps[0];

function namedPlaces(key, doc) {
  const id = data.ids[doc];
  return { id, name: placeOf([...key, "name"], id, id), about: placeOf([...key, "about"], id, data.about[doc]) };
}

function matchOf([keeper, member, similarity, group]) {
  const sides = [keeper, member].map((doc, side) => {
    const key = [data.ids[member], side ? "dropped" : "kept"];
    const stretches = data.sides[`${keeper} ${member}`]?.[side] ?? [["absent", "the text"]];
    const text = stretches.map(([kind, content]) => (kind === "absent" ? GAP : content)).join("");
    return { ...namedPlaces(key, doc), stretches, text: placeOf(key, data.ids[doc], text) };
  });
  return { similarity, group, sides, places: sides.flatMap(({ name, about, text }) => [name, about, text]) };
}

function groupOf([group, keeper, dropped, weakest]) {
  const kept = namedPlaces([data.ids[keeper]], keeper);
  const where = `Group ${group}`;
  const opening = placeOf([kept.id, "opening"], kept.id, data.openings[keeper]);
  const members = weakest.map(([doc, similarity]) => ({ similarity, name: placeOf([data.ids[doc], "member"], where, data.ids[doc]) }));
  const name = { ...kept.name, where };
  return { ...kept, name, group, dropped, opening, members, places: [name, kept.about, opening, ...members.map((member) => member.name)] };
}

/** A stretch with its middle folded if it is long, and how many characters that shows. */
function stretchNodes(place, kind, start, end) {
  const part = (from, to) => h(kind === "same" ? "span" : "mark", {}, marked(place, from, to));
  const kept = kind === "same" ? CONTEXT : LONG_CHANGE;
  if (end - start <= 4 * kept) return [[part(start, end)], end - start];
  const [from, to] = [start + kept, end - kept].map((near) => {
    const space = place.text.slice(near, near + 20).search(/\s/);
    return space >= 0 ? near + space : near + /[\udc00-\udfff]/.test(place.text[near]);
  });
  const label = counted(codePointsIn(place.text.slice(from, to)), kind === "same" ? "shared character" : "differing character");
  return [[part(start, from), ...fold(`${place.key}@${from}`, label, part(from, to)), part(to, end)], 2 * kept];
}

function differences({ stretches, text: place }) {
  const [first, further] = [h("p", { dir: "auto" }), h("span")];
  let [target, start, shown, folded] = [first, 0, 0, 0];
  stretches.forEach(([kind, text], n) => {
    if (kind === "same" && shown > SHOWN_AT_FIRST && stretches[n + 1]?.[0] === "changed") target = further;
    const end = start + (kind === "absent" ? GAP : text).length;
    const [nodes, size] = kind === "absent"
      ? [[h("span", { class: "absent", dir: "ltr" }, ` [not in this report: ${text}] `)], 0]
      : stretchNodes(place, kind, start, end);
    target.append(...nodes);
    folded += target === further && kind === "changed";
    [start, shown] = [end, shown + size];
  });
  if (folded) first.append(...fold(place.key, counted(folded, "further difference"), further));
  return first;
}

function matchCard({ similarity, group, sides }, isKnown) {
  return h("article", { class: "match" },
    h("p", { class: "score" }, similarity, isKnown && h("small", {}, `group ${number(group)}`)),
    sides.map((side, n) => h("div", {},
      h("h3", {}, isKnown && h("span", {}, n ? "Dropped" : keeperRole), h("bdi", {}, marked(side.name)), h("small", { dir: "auto" }, marked(side.about))),
      differences(side))));
}

const unnamed = ({ dropped, members }) => dropped > members.length && `and ${number(dropped - members.length)} more, at least as similar`;

function groupCell(row) {
  const { id, name, about, opening, members } = row;
  return fold(id,
    [h("bdi", {}, marked(name)), " ", h("bdi", { class: "about" }, marked(about)), h("small", { dir: "auto" }, marked(opening))],
    h("ul", {}, members.map((member) => h("li", {}, `${member.similarity} `, h("bdi", {}, marked(member.name)))),
      unnamed(row) && h("li", {}, unnamed(row))));
}

function drawBars(choose) {
  const tallest = Math.max(1, ...data.steps.map(({ counts }) => counts?.[0] ?? 0));
  byId("bars").append(...data.steps.map(({ threshold, counts }) => h("label", {},
    h("input", { type: "radio", name: "threshold", value: threshold, autocomplete: "off", onchange: () => choose(threshold) }),
    h("span", { class: "count" }, counts ? number(counts[0]) : "?"),
    h("span", { class: "bar", style: `--height: ${(counts?.[0] ?? 0) / tallest}` }),
    h("span", { class: "edge" }, threshold < 1 ? String(threshold).padEnd(4, "0") : "1"))));
}

function drawStep(matches) {
  const { threshold, counts, groups } = chosenStep();
  const [dropped, groupCount] = counts ?? [];
  say("threshold", askedThreshold() && !askedStep() && `This report has no threshold ${askedThreshold()}, and shows ${threshold}.`, "warning");
  for (const input of byId("bars").elements) input.checked = Number(input.value) === threshold;
  for (const [name, value] of Object.entries({ kept: data.inputs - dropped, dropped, groups: groupCount })) {
    document.querySelector(`.figure-${name} dd`).textContent = counts ? number(value) : "?";
  }
  for (const element of document.querySelectorAll(".chosen")) element.textContent = threshold;
  byId("outcome").textContent = counts
    ? `At ${threshold}, ${number(dropped)} of ${counted(data.inputs, "document")} ${dropped === 1 ? "is" : "are"} dropped.`
    : `There were too many pairs to keep, so only a run at ${threshold} can tell its counts and groups. The matches below are this run’s weakest that reach it.`;
  byId("outcome").className = counts ? "" : "notice";
  byId("matches").replaceChildren(...matches.map((match) => matchCard(match, Boolean(counts))));
  [byId("weakest").hidden, byId("groups").hidden] = [!matches.length, !groups.length];
  byId("unlisted").hidden = groups.length === groupCount;
  byId("unlisted").firstElementChild.textContent = `${number(groups.length)} of ${counted(groupCount, "group")}`;
}

const groupsTable = sortableTable({
  name: "groups",
  columns: [
    { title: "Group", numeric: true, value: ({ group }) => group },
    { title: keeperRole, value: ({ id }) => id, cell: groupCell },
    { title: "Dropped", numeric: true, value: ({ dropped }) => dropped },
    { title: "Weakest", numeric: true, value: ({ members }) => Number(members[0].similarity), cell: ({ members }) => members[0].similarity },
    { title: "Dropped documents", savedOnly: true, value: (row) => [...row.members.map(({ name }) => name.text), unnamed(row)].filter(Boolean).join("; ") },
  ],
  sortBy: "Dropped",
  noun: (count) => counted(count, "group"),
  pageSize: 30,
});

drawBars((threshold) => (advanceAddress({ threshold, hit: null }), redraw()));
const redraw = startReport(groupsTable, () => {
  const step = chosenStep();
  return (step.contents ??= { rows: step.groups.map(groupOf), others: step.matches.map(matchOf) });
}, drawStep);
