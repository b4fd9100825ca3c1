// The ways to hand in a text: type it, paste it, choose a file or drop one.

const MOST_MB = Number(byId("desk").dataset.mostMb);
const MOST_BYTES = MOST_MB * 1e6;

function filePicker(label, take, multiple = false) {
  const input = h("input", { type: "file", hidden: true, multiple, onchange: () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  } });
  return h("span", {}, h("button", { type: "button", onclick: () => input.click() }, label), input);
}

/** A copy in memory. A request with a file that has changed on disk fails as if the server were down. */
async function contentsOf(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is over this server’s limit of ${number(MOST_MB)} MB. ${OVER_LIMIT_ADVICE}`);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} has changed or moved since it was chosen, or is a folder. Choose it again.`);
  });
  return new File([bytes], file.name);
}

/** What is typed into `control` outlasts a reload of this tab. */
function keepDraft(control, name) {
  control.value = sessionStorage.getItem(`draft ${name}`) ?? control.value;
  addEventListener("pagehide", () => {
    sessionStorage.removeItem(`draft ${name}`); // no older draft, should this one not fit
    if (control.value.length < 1e6) sessionStorage.setItem(`draft ${name}`, control.value);
  });
}

/** Holds a text or a file. `addTo` puts it into a form, and says whether it is a file. */
function sourceBox(label, placeholder) {
  let file = null;
  const text = h("textarea", { "aria-label": label, placeholder, dir: "auto" });
  const chosen = h("div", { class: "chosen", hidden: true });
  function take([first = null, ...others]) {
    say("files", others.length > 0 && `One file at a time: only ${first.name} was taken.`, "warning");
    file = first;
    [text.hidden, chosen.hidden] = [Boolean(file), !file];
    chosen.replaceChildren(h("bdi", {}, file?.name), h("button", { type: "button", onclick: () => take([]) }, "Clear"));
  }
  keepDraft(text, label);
  return {
    element: h("div", { class: "source-box" }, text, chosen, h("p", {}, filePicker("Choose a file", take), " Text, PDF, Word, HTML or XML")),
    take,
    async addTo(form, field) {
      if (!file && !text.value.trim()) throw new Error(`${label} is empty. Paste a text, or choose a file.`);
      form.append(field, file ? await contentsOf(file) : text.value);
      return Boolean(file);
    },
  };
}

const bulleted = (lines) => h("ul", {}, lines.map((line) => h("li", { dir: "auto" }, line)));
