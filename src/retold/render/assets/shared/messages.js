// Messages and questions. Both appear in the window, however far the page has been scrolled.
// A message stays until it is dismissed or replaced, and questions are asked one at a time.

const messageTray = h("div", { class: "messages", role: "alert" });
document.body.append(messageTray);

/**
 * Shows a message until it is dismissed, or replaced by the next on its `topic`. An empty one only
 * takes the last away. `kind` is "error", "warning", "done" or "busy". `dismissed` is called if the reader dismisses it.
 */
function say(topic, content, kind = "done", dismissed = () => {}) {
  [...messageTray.children].find(({ dataset }) => dataset.topic === topic)?.remove();
  if (!content) return;
  const dismiss = h("button", { type: "button", "aria-label": "Dismiss", onclick: () => (message.remove(), dismissed()) });
  const message = h("div", { class: `message is-${kind}`, "data-topic": topic }, h("div", { dir: "auto" }, content), dismiss);
  messageTray.append(message);
  messageTray.scrollTop = message.offsetTop;
}

/** Runs `work` for an event, with `button` disabled meanwhile. A failure stays until the next try. */
const attempting = (topic, work, button = null) => async (event) => {
  event?.preventDefault?.();
  say(topic, "");
  if (button) button.disabled = true;
  try {
    await work(event);
  } catch (error) {
    say(topic, error.message, "error");
  } finally {
    if (button) button.disabled = false;
  }
};

let lastQuestion = Promise.resolve();

/** Resolves to the value of `input`, or true, if the user agrees; and otherwise to null. Waits for earlier questions. */
function ask(question, agree, input = null) {
  lastQuestion = lastQuestion.then(() => new Promise((resolve) => {
    const dialog = h("dialog", { onclose: () => {
      resolve(dialog.returnValue ? (input?.value ?? true) : null);
      dialog.remove();
    } }, h("form", { method: "dialog" }, h("div", { class: "question" }, question), input,
      h("div", { class: "controls" },
        h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
        h("button", { class: "primary", value: "yes" }, agree))));
    document.body.append(dialog);
    dialog.showModal();
  }));
  return lastQuestion;
}

/** Whether a key was meant for a field, a dialog or the browser, and so is no command. */
const isTyped = (event) => event.ctrlKey || event.metaKey || event.altKey || event.isComposing ||
  Boolean(event.target.closest?.("input:not([type=checkbox], [type=radio]), textarea, select") || document.querySelector("dialog[open]"));
