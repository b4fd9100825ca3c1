// Browsing, reading and removing the stored documents.

const PAGE_OF_DOCUMENTS = 50;
const MOST_LISTED = 10_000;
const routeTo = (id) => `page/document?${new URLSearchParams({ id })}`;

/** A time of day says little about a text. */
const withoutTime = (value) => value.replace(/(?<=^\d{4}-\d\d-\d\d)[T ]\d\d:\S*$/, "");

/** Returns a function that draws the list for the address and, unless the server is read-only, one that adds files. */
function documentsSection(section) {
  const [search, body, count, more] = ["input", "tbody", ".more span", ".more button"].map((part) => section.querySelector(part));
  const writable = !("readOnly" in section.dataset);
  const limit = () => Math.min(Number(address().query.get("listed")) || PAGE_OF_DOCUMENTS, MOST_LISTED);
  let latest = 0;

  function row({ id, words, title, author, date }) {
    const remove = attempting("removing", async () => {
      if (!(await ask(["Remove ", h("bdi", {}, id), " from the index?"], "Remove"))) return;
      await call("DELETE", routeTo(id));
      say("removing", ["Removed ", h("bdi", {}, id), "."]);
      await load();
    });
    return h("tr", {},
      h("td", {}, h("a", { href: hrefOf("stored", [id]) }, h("bdi", {}, id)),
        h("small", { dir: "auto" }, [title, author, date && withoutTime(date)].filter(Boolean).join(" · "))),
      h("td", { class: "number" }, number(words)),
      h("td", { class: "number" }, writable && h("button", { type: "button", onclick: remove, "aria-label": `Remove ${id}` }, "Remove")));
  }

  /** Loads the list from its first row each time, since a change by anyone shifts the rows. */
  async function load() {
    const requestNumber = (latest += 1);
    const { documents, total } = await call("GET", `api/documents?${new URLSearchParams({ search: search.value.trim(), limit: limit() })}`);
    if (requestNumber !== latest) return; // the reader has typed on
    body.replaceChildren(...documents.map(row));
    more.hidden = documents.length >= Math.min(total, MOST_LISTED);
    count.textContent = `${documents.length < total ? `${number(documents.length)} of ` : ""}${counted(total, "document")}`;
    if (more.hidden && documents.length < total) count.append(". Search to find the others.");
  }

  const restore = bindControl(search, "named", attempting("listing", load));
  more.addEventListener("click", attempting("listing", () => (amendAddress({ listed: 2 * limit() }), load()), more));
  const add = writable && attempting("adding", (files) => addFiles(files, load));
  if (add) search.after(filePicker("Add files", add, true));
  return { draw: () => (restore(), load()), add };
}

/** A model of one document, without passages. */
async function storedModel(id) {
  const { text, metadata } = await call("GET", routeTo(id));
  const about = Object.entries(metadata).map(([name, value]) => `${name}: ${typeof value === "string" ? withoutTime(value) : JSON.stringify(value)}`);
  const doc = { id, name: id, about: about.join(" · "), length: codePointsIn(text), text: new PartialText([[0, text]]) };
  return { documents: [doc], pairs: [] };
}

class StoredView extends ReadingView {
  constructor(root, doc) {
    super({ href: "#documents", label: "← Documents" });
    this.panes = [this.newPane(doc, "a", [])];
    this.show(root, null, h("section", { class: "pane" },
      h("header", {}, h("h2", {}, h("bdi", {}, doc.name)), h("p", { dir: "auto" }, doc.about)), this.panes[0].element));
  }
}
