// Browsing, reading, adding and removing the stored documents.

const PAGE_OF_DOCUMENTS = 50;
const pathOf = (id) => `api/documents/${encodeURIComponent(id)}`;

function documentsSection(section) {
  const [search, body, count, more] = ["input", "tbody", ".more span", ".more button"].map((part) => section.querySelector(part));
  const writable = !("readOnly" in section.dataset);
  let latest = 0;

  function row({ id, words, title, author, date }) {
    const remove = attempting(async () => {
      if (!(await ask(["Remove ", h("bdi", {}, id), " from the index?"], "Remove"))) return;
      await call("DELETE", pathOf(id));
      await load();
      say(`Removed ${id}.`);
    });
    return h("tr", {},
      h("td", {}, h("a", { href: `#stored/${encodeURIComponent(id)}` }, h("bdi", {}, id)),
        h("small", { dir: "auto" }, [title, author, date].filter(Boolean).join(" · "))),
      h("td", { class: "number" }, number(words)),
      h("td", { class: "number" }, writable && h("button", { type: "button", onclick: remove, "aria-label": `Remove ${id}` }, "Remove")));
  }

  async function load(offset = 0) {
    const own = (latest += 1);
    const asked = new URLSearchParams({ search: search.value.trim(), offset, limit: PAGE_OF_DOCUMENTS });
    const { documents, total } = await call("GET", `api/documents?${asked}`);
    if (own !== latest) return; // the reader has typed on
    if (!offset) body.replaceChildren();
    body.append(...documents.map(row));
    more.hidden = body.children.length >= total;
    count.textContent = `${more.hidden ? "" : `${number(body.children.length)} of `}${counted(total, "document")}`;
  }

  async function add(files, replace = false) {
    const form = new FormData();
    for (const file of files) form.append("file", file);
    form.append("replace", replace);
    say(`Adding ${counted(files.length, "file")}…`);
    try {
      const done = await call("POST", "api/documents", form);
      await load();
      const others = [[done.replaced, "replaced"], [done.unchanged, "already there"]]
        .map(([ids, word]) => (ids.length ? `, ${number(ids.length)} ${word}` : ""));
      say([`${counted(done.added.length, "document")} added${others.join("")}.`, ...done.notes].join(" "));
    } catch (error) {
      if (error.status !== 409) throw error;
      say("Nothing was added.");
      if (await ask(error.message.replace(/, so nothing.*/, ". Replace it, and any other of these files that has changed?"), "Replace")) await add(files, true);
    }
  }

  search.addEventListener("input", attempting(() => load()));
  more.addEventListener("click", attempting(() => load(body.children.length), more));
  if (writable) search.after(filePicker("Add files", section, attempting(add), true));
  return load;
}

async function showStored(section, id) {
  section.replaceChildren();
  const { text, metadata } = await call("GET", pathOf(id));
  const length = text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);
  const pane = new Pane({ name: id, length, text: new PartialText([[0, text]]) }, "a", [], null);
  pane.element.querySelector(".fold")?.click();
  const about = Object.entries(metadata).map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  section.replaceChildren(h("a", { href: "#documents" }, "← Documents"), h("h2", {}, h("bdi", {}, id)),
    h("p", { class: "hint", dir: "auto" }, about.join(" · ")), pane.element);
}
