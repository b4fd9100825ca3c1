// Talks to the server, and to the user when the server wants a token or a change needs consent.

const say = (message) => (byId("message").textContent = message);

/** Runs `work` for an event, with `button` disabled meanwhile and any failure shown. */
const attempting = (work, button = null) => async (event) => {
  event?.preventDefault?.();
  say("");
  if (button) button.disabled = true;
  try {
    await work(event);
  } catch (error) {
    say(error.message);
  } finally {
    if (button) button.disabled = false;
  }
};

/** Resolves to the value of `input`, or true, if the user agrees; and otherwise to null. */
function ask(question, agree, input = null) {
  return new Promise((resolve) => {
    const dialog = h("dialog", { onclose: () => {
      resolve(dialog.returnValue ? (input?.value ?? true) : null);
      dialog.remove();
    } }, h("form", { method: "dialog" }, h("p", {}, question), input,
      h("div", { class: "controls" },
        h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
        h("button", { class: "primary", value: "yes" }, agree))));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** The answer's JSON. A failure throws, with the server's own explanation and its `status`. */
async function call(method, path, body = undefined) {
  const isForm = body instanceof FormData;
  const headers = body && !isForm ? { "Content-Type": "application/json" } : {};
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(path, { method, headers, body: isForm ? body : JSON.stringify(body) })
    .catch(() => { throw new Error("The server does not answer. Is it still running?"); });
  if (response.status === 401) {
    const field = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", "aria-label": "Token" });
    const token = await ask(sessionStorage.token ? "That token is wrong. Try again." : "This server needs its token.", "Go on", field);
    if (token === null) throw new Error("This server needs its token.");
    sessionStorage.token = token.trim();
    return call(method, path, body);
  }
  const answer = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}
