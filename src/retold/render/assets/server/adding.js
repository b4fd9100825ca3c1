// Adds files to the index, and gives a reason for each that cannot be added.

const FILES_A_REQUEST = 200;

/** Sends the files in as many requests as the server's limit needs, and adds what came of them to `outcome`. */
async function send(files, outcome, toReplace = []) {
  for (let next = 0; next < files.length; ) {
    const [form, batch] = [new FormData(), []];
    for (let bytes = 0; next < files.length && batch.length < FILES_A_REQUEST; next += 1) {
      bytes += files[next].size;
      if (batch.length && bytes > MOST_BYTES / 2) break;
      await contentsOf(files[next]).then((file) => batch.push(file), (error) => outcome.refusals.push(error.message));
    }
    if (!batch.length) continue;
    for (const file of batch) form.append("file", file);
    if (toReplace.length) form.append("replace", JSON.stringify(toReplace));
    try {
      const done = await call("POST", "page/documents", form);
      for (const key of ["added", "replaced", "unchanged"]) outcome[key] += done[key];
      for (const key of ["refusals", "notes"]) outcome[key].push(...done[key]);
      if (done.clashes.length) outcome.clashes.push({ files: batch, ids: done.clashes });
    } catch (error) {
      outcome.refusals.push(`${batch.map(({ name }) => name).join(", ")}: ${error.message}`);
    }
  }
  return outcome;
}

/** Resolves to the ids that the user wants replaced. */
async function askWhichToReplace(ids) {
  const boxes = ids.map((id) => h("input", { type: "checkbox", checked: ids.length === 1, value: id }));
  const question = [
    h("p", {}, `The index has other text under ${ids.length > 1 ? "these names. Tick those to replace." : "this name. Replace it?"} This cannot be undone.`),
    boxes.map((box) => h("label", {}, box, " ", h("bdi", {}, box.value))),
  ];
  return (await ask(question, "Replace")) ? ids.filter((_, n) => boxes[n].checked) : [];
}

function report({ added, replaced, unchanged, kept, refusals, notes }) {
  const others = [[replaced, "replaced"], [unchanged, "already there"], [kept, "not replaced"]]
    .map(([count, words]) => (count ? `, ${number(count)} ${words}` : ""));
  say("adding", [
    `${counted(added, "document")} added${others.join("")}.`,
    refusals.length > 0 && [" Not added:", bulleted(refusals)],
    notes.length > 0 && bulleted(notes),
  ], refusals.length || notes.length ? "warning" : "done");
}

/** `changed` is called when the list of documents is out of date. */
async function addFiles(files, changed) {
  const nothingYet = () => ({ added: 0, replaced: 0, unchanged: 0, refusals: [], notes: [], clashes: [] });
  say("adding", `Adding ${counted(files.length, "file")}…`, "busy");
  const outcome = await send(files, nothingYet());
  const clashing = outcome.clashes.flatMap(({ ids }) => ids);
  report(outcome);
  await changed();
  if (!clashing.length) return;
  const chosen = new Set(await askWhichToReplace(clashing));
  for (const { files: batch, ids } of outcome.clashes) {
    const toReplace = ids.filter((id) => chosen.has(id));
    const again = await send(toReplace.length ? batch : [], nothingYet(), toReplace);
    outcome.replaced += again.replaced;
    outcome.refusals = [...new Set([...outcome.refusals, ...again.refusals])];
  }
  report({ ...outcome, kept: clashing.length - outcome.replaced });
  await changed();
}
