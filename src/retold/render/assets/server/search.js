// Starts the search page: its forms, and which section the address names.

const SECTIONS = ["check", "compare", "documents", "stored"];

/** Submitting `form` sends what `fill` puts together, and opens the result at `opening()`. */
function sendsTo(path, form, fill, opening) {
  form.addEventListener("submit", attempting(async () => {
    const body = new FormData();
    fill(body);
    const { data, headline, notes } = await call("POST", path, body);
    if (!data.pairs.a.length) return say([`${headline}.`, ...notes].join(" "));
    model = Object.assign(loadModel(data), { notes });
    home = { hash: `#${form.id}`, label: "← Back" };
    location.hash = opening();
  }, form.querySelector(".primary")));
}

const query = sourceBox("The document", "Paste a text, or drop a file here, to see where its passages come from.");
byId("check").prepend(query.element);
sendsTo("page/query", byId("check"), (body) => {
  query.addTo(body, "text");
  const minWords = byId("check").elements.min_words.value;
  if (minWords) body.append("min_words", minWords);
}, () => {
  const inputs = model.documents.filter((doc) => doc.isInput);
  const shown = model.pairs.reduce((best, pair) => (pair.aCovered > best.aCovered ? pair : best)).a;
  if (inputs.length > 1) model.notes.push(`The file holds ${counted(inputs.length, "document")}; this one shares most with a source.`);
  return `#sources/${shown.index}`;
});

const sides = ["a", "b"].map((side) => [side, sourceBox(`Text ${side.toUpperCase()}`, `Text ${side.toUpperCase()}: paste it, or drop a file.`)]);
byId("compare").firstElementChild.append(...sides.map(([, box]) => box.element));
sendsTo("page/compare", byId("compare"), (body) => {
  for (const [side, box] of sides) box.addTo(body, side);
  const [method, preset] = byId("compare").elements.way.value.split(" ");
  body.append("method", method);
  if (preset) body.append("preset", preset);
}, () => "#pair/0");

const loadDocuments = documentsSection(byId("documents"));

const route = attempting(async () => {
  showResultOr("desk");
  if (byId("desk").hidden) return;
  const [name, id] = location.hash.slice(1).split("/");
  const section = SECTIONS.includes(name) ? name : "check";
  for (const each of SECTIONS) byId(each).hidden = each !== section;
  for (const tab of document.querySelectorAll(".tabs a")) {
    tab.ariaCurrent = tab.hash === `#${section === "stored" ? "documents" : section}` ? "page" : null;
  }
  if (section === "documents") await loadDocuments();
  if (section === "stored") await showStored(byId("stored"), decodeURIComponent(id));
});
addEventListener("hashchange", route);
route();
