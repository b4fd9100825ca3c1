// Starts the search page: its forms, and which section or result the address names.

const SECTIONS = ["check", "compare", "documents", "results", "class", "ranking"];
let result = null;

/** The server keeps a search under its name, so that a reload or a copied link finds it again. */
async function resultNamed(name) {
  if (result?.name === name) return result;
  say("search", "Searching…", "busy");
  const { data, headline, notes } = await call("GET", `page/result?${new URLSearchParams({ name })}`).finally(() => say("search", ""));
  const isEmpty = !data.pairs.a.length;
  say("search", (isEmpty || notes.length > 0) && [isEmpty && `${headline}.`, notes.length > 0 && bulleted(notes)], notes.length ? "warning" : "done");
  return (result = { name, model: await loadModel(data) });
}

/** Submitting `form` sends what `fill` puts together, and opens what is found. */
function sendsTo(path, form, fill) {
  for (const control of form.querySelectorAll("[name]")) keepDraft(control, control.name);
  form.addEventListener("submit", attempting("search", async () => {
    const body = new FormData();
    await fill(body);
    const { name, model: { pairs, openingView } } = await resultNamed(await call("POST", path, body));
    const [view = "results", ...parts] = openingView;
    location.hash = hashOf(pairs.length ? { view, parts } : { view: "results" }, { result: name, form: form.id });
  }, form.querySelector(".primary")));
}

const queryBox = sourceBox("The document", "Paste a text, or drop a file here, to see where its passages come from.");
byId("check").prepend(queryBox.element);
sendsTo("page/query", byId("check"), async (body) => {
  if (!(await queryBox.addTo(body, "text"))) body.append("id", "Pasted text");
  const { min_words: words, min_similarity: similarity } = byId("check").elements;
  if (words.value) body.append("min_words", words.value);
  if (similarity.value) body.append("min_similarity", similarity.value / 100);
});

const sideBoxes = ["A", "B"].map((side) => sourceBox(`Text ${side}`, `Text ${side}: paste it, or drop a file.`));
byId("compare").firstElementChild.append(...sideBoxes.map((box) => box.element));
sendsTo("page/compare", byId("compare"), async (body) => {
  for (const [n, box] of sideBoxes.entries()) await box.addTo(body, "ab"[n]);
  const [method, preset] = byId("compare").elements.way.value.split(" ");
  body.append("method", method);
  if (preset) body.append("preset", preset);
});

const stored = documentsSection(byId("documents"));

onDrop((files, { target, clientX, clientY }) => {
  const isShown = (id) => byId(id).checkVisibility();
  if (isShown("class")) return takeClassFiles(files, target);
  if (isShown("documents") && stored.add) return stored.add(files);
  if (!isShown("compare")) return (queryBox.take(files), go("#check"));
  if (files.length === 2) return sideBoxes.forEach((box, n) => box.take([files[n]]));
  const distance = ({ element }) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(target) ? 0 : Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  };
  sideBoxes[Number(distance(sideBoxes[1]) < distance(sideBoxes[0]))].take(files);
});

function showSection(section) {
  for (const each of SECTIONS) byId(each).hidden = each !== section;
  for (const tab of document.querySelectorAll(".tabs a")) tab.ariaCurrent = pathOf(tab.hash) === `#${section}` ? "page" : null;
  showHome("desk");
}

function listResults() {
  const table = borrowersTable();
  table.show(model.documents.filter((doc) => doc.isInput));
  byId("results").replaceChildren(byId("results").firstElementChild, table.element);
}

route(async (place) => {
  const { view, parts, query } = place;
  const form = ["compare", "class"].includes(query.get("form")) ? query.get("form") : "check";
  const isCurrent = ((hash) => () => pathOf(location.hash) === pathOf(hash))(location.hash);
  try {
    if (view === "stored") {
      const opened = await storedModel(parts[0] ?? "");
      if (!isCurrent()) return;
      model = opened;
      await findHits();
      openReading("stored", (root) => new StoredView(root, model.documents[0]));
    } else if (query.get("form") === "class" && ["ranking", "sources"].includes(view)) {
      const opened = await classNamed(query.get("result") ?? "");
      if (!isCurrent()) return;
      model = opened;
      if (await showSubmission(place, { href: "#ranking", label: "← Class" })) return;
      await drawClass(byId("class-overview"));
      showSection("ranking");
    } else if (["results", ...RESULT_VIEWS].includes(view)) {
      const opened = await resultNamed(query.get("result") ?? "");
      if (!isCurrent()) return;
      model = opened.model;
      const isOne = model.openingView.length > 0 || !model.pairs.length;
      if (await showResult(place, { href: isOne ? `#${form}` : "#results", label: "← Back" })) return;
      if (!isOne) listResults();
      showSection(isOne ? form : "results");
    } else {
      showSection(SECTIONS.includes(view) ? view : "check");
      if (view === "documents") await stored.draw();
    }
  } catch (error) {
    showSection(["stored", "documents"].includes(view) ? "documents" : form);
    if (view === "stored") await stored.draw();
    throw error;
  }
});
