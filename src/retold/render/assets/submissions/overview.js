// The class at a glance: what most of it shares, the ranked table, and groups with text in common.

/** The shared words that it takes to form a group, so that a stock phrase or two does not. */
const WORDS_FOR_A_GROUP = 25;

/** Every share in a class has one decimal, as in the terminal and on the students' pages. */
const classPercent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

function submissionsTable() {
  const share = (title, kind, drawn = classPercent) => ({
    title,
    numeric: true,
    value: (account) => (account.words ? account[kind] / account.words : ""),
    cell: (account) => (account.words ? drawn(account[kind] / account.words) : "–"),
  });
  const closest = ({ partners }) => partners.find(({ counts }) => counts)?.partner;
  return sortableTable({
    name: "submissions",
    columns: [
      { title: "Submission", value: ({ doc }) => doc.name, saved: ({ doc }) => doc.id, cell: ({ doc }) => [
        doc.length ? h("a", { href: linkToDocument(doc) }, h("bdi", {}, doc.name)) : h("bdi", {}, doc.name),
        doc.problems.map((problem) => h("small", { class: "warning", dir: "auto" }, problem))] },
      { title: "Words", numeric: true, value: ({ words }) => words },
      share("Reused", "reused", (part) => [classPercent(part), h("span", { class: "share", style: `--share: ${100 * part}%` })]),
      share("Quoted", "quoted"),
      share("From sources", "source"),
      share("From classmates", "classmate"),
      { title: "Closest match", value: (account) => closest(account)?.name ?? "", saved: (account) => closest(account)?.id },
      { title: "Problem", savedOnly: true, value: ({ doc }) => doc.problems.join("; ") },
      { title: "Set aside", savedOnly: true, value: ({ aside }) => aside.join("; ") },
    ],
    sortBy: "Reused",
    noun: (count) => counted(count, "submission"),
    pageSize: 500,
  });
}

/** The groups of submissions that share text, as lists of accounts, the largest first. */
function groupsAmong(accounts) {
  const groupOf = new Map(accounts.map((account) => [account.doc, [account]]));
  const byDoc = new Map(accounts.map((account) => [account.doc, account]));
  for (const { doc, partners, words } of accounts) {
    for (const { partner, reused, counts } of partners) {
      // One who has quoted the text, or whose match is set aside, belongs to no group for it.
      if (!byDoc.get(partner)?.partners.some((back) => back.partner === doc && back.counts)) continue;
      const [merged, other] = [groupOf.get(doc), groupOf.get(partner)];
      if (!counts || other === merged || reused < Math.min(WORDS_FOR_A_GROUP, words / 2)) continue;
      for (const member of other) groupOf.set(member.doc, (merged.push(member), merged));
    }
  }
  return [...new Set(groupOf.values())].filter((group) => group.length > 1).sort((x, y) => y.length - x.length);
}

/** The key to what the students' pages call each source. */
function sourceKey() {
  const table = sortableTable({
    name: "key",
    columns: [
      { title: "On students’ pages", value: ({ nameForStudents }) => nameForStudents },
      { title: "Source", value: ({ name }) => name, saved: ({ id }) => id },
    ],
    noun: (count) => counted(count, "source"),
    pageSize: 50,
  });
  table.show(model.sources);
  return table.element;
}

async function drawClass(root) {
  const [table, hits, groups] = [submissionsTable(), hitsTable(), h("div")];
  const search = h("input", { type: "search", placeholder: "Find a phrase or a name", "aria-label": "Find a phrase or a name" });
  const section = (title, hint, ...content) => h("section", {}, h("h2", {}, title), hint && h("p", { class: "hint" }, hint), content);
  const hitsSection = section("In the submissions", null, hits.element);

  async function draw() {
    if (!(await findHits())) return;
    const [accounts, words] = [model.documents.map(accountOf), wordsOf(sought())];
    table.show(accounts.filter(({ doc }) => found.byDocument.has(doc) || words.every((word) => folded(doc.name).includes(word))));
    hits.show(found.hits ?? []);
    hitsSection.hidden = !found.hits?.length;
    const items = groupsAmong(accounts).map((group) => h("li", {}, group.map(({ doc, classmate, words: all }, n) =>
      [n > 0 && ", ", h("a", { href: linkToDocument(doc) }, h("bdi", {}, doc.name)), ` (${classPercent(classmate / all)})`])));
    groups.replaceChildren(items.length ? h("ol", { class: "groups" }, items) : h("p", {}, "None."));
  }

  bindControl(search, "q", draw)();
  root.className = "class-overview";
  const sections = [
    h("p", { class: "hint" }, "Reused text matches a source or a classmate, and is not marked as a quotation. A match does not show why two texts agree, or which came first: read it before you judge."),
    model.common.length > 0 && section("Text that most of the class shares", "It may be the question or a template. It counts until you untick it.",
      h("ul", { class: "common" }, model.common.map(({ text, count, key }) => h("li", {},
        h("label", {}, countingBox("aside", key, `Count shared text ${Number(key) + 1}`, draw), ` In ${counted(count, "submission")}:`),
        h("blockquote", { dir: "auto" }, text))))),
    section("Submissions", null, h("div", { class: "controls" }, search), table.element),
    hitsSection,
    section("Groups that share text", "Each has text in common that no source explains and that is not quoted. The figure is its share of that submission.", groups),
    model.sources.length > 0 && section("Sources as students see them", "A file’s name may be an earlier student’s, so the students’ pages show none.", sourceKey()),
  ];
  await draw();
  root.replaceChildren(...sections.filter(Boolean));
}
