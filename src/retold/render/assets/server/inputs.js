// The ways to hand in a text: type it, paste it, choose a file or drop one.

/** A button that lets the user choose files; they may also be dropped on `zone`. */
function filePicker(label, zone, take, multiple = false) {
  const input = h("input", { type: "file", hidden: true, multiple, onchange: () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  } });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("dropping", kind === "dragover");
      if (kind === "drop" && event.dataTransfer.files.length) take([...event.dataTransfer.files]);
    });
  }
  return h("span", {}, h("button", { type: "button", onclick: () => input.click() }, label), input);
}

/** Holds a text or a file. `addTo` puts it into a form. */
function sourceBox(label, placeholder) {
  let file = null;
  const text = h("textarea", { "aria-label": label, placeholder, dir: "auto" });
  const chosen = h("div", { class: "chosen", hidden: true });
  const element = h("div", { class: "source-box" }, text, chosen);
  function take([first = null, ...others]) {
    say(others.length ? `One file at a time: only ${first.name} was taken.` : "");
    file = first;
    [text.hidden, chosen.hidden] = [Boolean(file), !file];
    chosen.replaceChildren(h("bdi", {}, file?.name), h("button", { type: "button", onclick: () => take([]) }, "Clear"));
  }
  element.append(h("p", {}, filePicker("Choose a file", element, take), " Text, PDF, Word, HTML or XML"));
  return {
    element,
    addTo(form, field) {
      if (!file && !text.value.trim()) throw new Error(`${label} is empty. Paste a text, or choose a file.`);
      form.append(field, file ?? text.value);
    },
  };
}
