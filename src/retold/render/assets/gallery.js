// The gallery: a row for each group, with its pictures side by side.

function groupOf(group) {
  const cards = group.cards.map((card) => ({
    ...card,
    place: placeOf([card.id], `Group ${group.number}`, card.name),
    // Made once, so that drawing the table again does not load it again.
    image: card.thumbnail
      ? h("img", { alt: "", src: `data:image/jpeg;base64,${card.thumbnail}` })
      : h("p", { class: "warning" }, "The file can no longer be read."),
  }));
  return { ...group, cards, places: cards.map(({ place }) => place) };
}

const keeperRole = data.against ? "Reference" : "Kept";

function picture({ image, place, similarity, differences, size, content, kilobytes }, index) {
  const label = index ? `${similarity.toFixed(2)} ${differences.join(", ")}` : [keeperRole, ...differences].join(", ");
  const facts = [size.join(" × "), content, `${number(kilobytes)}\u00a0kB`].filter(Boolean).join(", ");
  return h("figure", {}, image, h("figcaption", {}, h("b", {}, label), h("bdi", {}, marked(place)), h("span", {}, facts)));
}

const unshown = ({ copies, cards }) => copies >= cards.length && `and ${number(copies - cards.length + 1)} more, at least as similar`;

const groupsTable = sortableTable({
  name: "groups",
  columns: [
    { title: "Group", numeric: true, value: (group) => group.number },
    {
      title: keeperRole,
      value: ({ cards }) => cards[0].name,
      saved: ({ cards }) => cards[0].id,
      cell: (group) => [h("div", { class: "cards" }, group.cards.map(picture)), unshown(group) && h("small", {}, unshown(group))],
    },
    { title: "Copies", numeric: true, value: ({ copies }) => copies },
    { title: "Weakest", numeric: true, value: ({ cards }) => cards[1].similarity, cell: ({ cards }) => cards[1].similarity.toFixed(2) },
    { title: "Files of the copies", savedOnly: true, value: (group) => [...group.cards.slice(1).map(({ id }) => id), unshown(group)].filter(Boolean).join("; ") },
  ],
  sortBy: "Copies",
  noun: (count) => counted(count, "group"),
  pageSize: Infinity,
});

const rows = data.groups.map(groupOf);
startReport(groupsTable, () => ({ rows }));
