// Loads a class's data, and computes each submission's shares without the matches that the teacher has
// set aside. The address lists those.

function loadClass({ submissions, sources, common, setAside: earlier }) {
  const documents = submissions.map((each) =>
    ({ ...each, isInput: true, length: codePointsIn(each.text), text: new PartialText([[0, each.text]]) }));
  for (const source of Object.values(sources)) source.text = new PartialText(source.parts);
  const partner = (n) => documents[n] ?? sources[n];
  for (const doc of documents) {
    doc.runs = doc.runs.map(([start, end, words, kind, partners, shared]) => ({ start, end, words, kind, partners: partners.map(partner), common: String(shared) }));
    doc.matches = doc.matches.map(([n, aStart, aEnd, bStart, bEnd]) => ({ partner: partner(n), aStart, aEnd, bStart, bEnd, bOwn: [], bChanges: [] }));
  }
  const counting = common.map(([text, count], n) => ({ text, count, key: String(n) })).filter(({ text }) => !earlier.common.includes(text));
  return { documents, pairs: [], sources: Object.values(sources), common: counting, earlier };
}

const partnerKey = ({ id, isInput }) => `${isInput ? "classmate" : "source"} ${id}`;
const setAside = (key) => new Set(address().query.getAll(key));

/** All that is set aside, on this page or before it was made, as `submissions/set_aside.py` takes it. */
function allSetAside() {
  const { query } = address();
  const common = model.common.filter(({ key }) => query.has("aside", key)).map(({ text }) => text);
  const matches = model.documents.flatMap((doc) => query.getAll(`without.${doc.id}`)
    .filter((key) => doc.matches.some(({ partner }) => partnerKey(partner) === key)).map((key) => [doc.id, key]));
  return { common: [...model.earlier.common, ...common], matches: [...model.earlier.matches, ...matches] };
}

/** A box that is ticked while `value` counts, and otherwise lists it under `key`. */
function countingBox(key, value, label, changed) {
  return h("input", { type: "checkbox", checked: !setAside(key).has(value), "aria-label": label, onchange: ({ target }) => {
    amendAddress({ [key]: [...[...setAside(key)].filter((each) => each !== value), !target.checked && value] });
    changed();
    dispatchEvent(new Event("setaside"));
  } });
}

/** A submission's runs as they currently count, its words by kind, and the words that each partner matches. */
function accountOf(doc) {
  const [common, without] = [setAside("aside"), setAside(`without.${doc.id}`)];
  const account = { doc, runs: [], original: 0, quoted: 0, source: 0, classmate: 0, partners: new Map() };
  for (const run of doc.runs) {
    const partners = run.partners.filter((each) => !without.has(partnerKey(each)));
    const kind = common.has(run.common) ? "ignored" : run.partners.length && !partners.length ? "own" : run.kind;
    account.runs.push({ ...run, kind, partners: kind === "ignored" ? [] : partners });
    const total = kind === "own" ? "original" : kind;
    if (total in account) account[total] += run.words;
    for (const partner of kind === "ignored" ? [] : run.partners) {
      if (!account.partners.has(partner)) account.partners.set(partner, { partner, words: 0, reused: 0, counts: !without.has(partnerKey(partner)) });
      account.partners.get(partner).words += run.words;
      if (run.kind !== "quoted") account.partners.get(partner).reused += run.words;
    }
  }
  const partners = [...account.partners.values()].sort((x, y) => y.reused - x.reused || y.words - x.words);
  const words = account.original + account.quoted + account.source + account.classmate;
  const aside = [...model.common.filter(({ key }) => common.has(key) && doc.runs.some((run) => run.common === key)).map(({ text }) => `“${text.slice(0, 60)}”`),
    ...partners.filter(({ counts }) => !counts).map(({ partner }) => partner.id)];
  return { ...account, partners, words, aside, reused: account.source + account.classmate };
}
