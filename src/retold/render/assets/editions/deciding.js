// Sends the reviewer's decisions. Each names the revision that was on the screen, so that the server can
// refuse one that would overwrite a change which the reviewer has not seen.

let lastDecision = null;
let generation = 0;

// A tab keeps its own name, and a new tab starts with the last. Another --who starts afresh.
const NAME_KEY = `reviewer ${byId("who").defaultValue}`;
byId("who").value = sessionStorage.getItem(NAME_KEY) ?? localStorage.getItem(NAME_KEY) ?? byId("who").value;
sessionStorage.setItem(NAME_KEY, byId("who").value);
byId("who").addEventListener("input", ({ target }) => {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(NAME_KEY, target.value);
});

// Reviewers may share a name, so the browser remembers which decisions are its own to undo.
const RECEIPTS_KEY = `receipts ${location.pathname} ${byId("who").dataset.project}`;
const MOST_RECEIPTS = 200;
const receipts = () => localStorage.getItem(RECEIPTS_KEY)?.split(".") ?? [];

const reviewer = () => byId("who").value.trim();
const nameOf = ({ link, unit, side }) =>
  (link ? link.numbers.map((unitNumber, unitSide) => placeOf(unitSide, unitNumber)).join(" – ") : placeOf(side, unit.number));

/** After a refusal the page is drawn anew, to show what somebody else has done. */
async function send(path, body) {
  if (!reviewer()) throw new Error("Enter your name under Reviewer: each decision records who made it.");
  try {
    const answer = await call("POST", path, { ...body, who: reviewer() });
    if (answer.receipt) localStorage.setItem(RECEIPTS_KEY, [...receipts(), answer.receipt].slice(-MOST_RECEIPTS).join("."));
    say("undo", "");
    return answer;
  } catch (error) {
    if (error.status) await redraw().catch(() => {});
    throw error;
  }
}

async function judge({ link }, verdict) {
  if (!link || link.verdict === verdict) return;
  const [a, b] = link.ids;
  await send("page/decide", { a, b, field: "verdict", value: verdict, seen: [generation, link.verdict_revision ?? 0] })
    .catch((error) => { throw new Error(`${nameOf({ link })}: ${error.message}`); });
  await redraw();
}

/** A note that could not be saved. The next one starts with it. */
let unsavedNote = "";

/** Resolves to the text, or to null if the reviewer cancels. */
function askForNote(question, saved, draft) {
  const field = h("textarea", { "aria-label": "Note", dir: "auto", onkeydown: (event) => {
    if (event.key === "Escape" && field.value !== saved) event.preventDefault();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.querySelector(".primary").click();
  } }, draft);
  const guard = (event) => field.value !== saved && event.preventDefault();
  addEventListener("beforeunload", guard);
  return ask(question, "Save", field).finally(() => removeEventListener("beforeunload", guard));
}

const together = (saved, typed) => (typed.includes(saved) ? typed : [saved, typed].filter(Boolean).join("\n\n"));

async function writeNote(thing) {
  const noted = thing.link ?? thing.unit;
  if (!noted) return;
  const [[a, b], linking] = [idsOf(thing), generation];
  let [saved, revision, preface] = [noted.note ?? "", noted.note_revision ?? 0, null];
  for (;;) {
    const value = await askForNote([preface, `Note on ${nameOf(thing)}`], saved, together(saved, unsavedNote));
    unsavedNote = "";
    if (value === null || value.trim() === saved) return;
    unsavedNote = value;
    try {
      await send("page/decide", { a, b, field: "note", value, seen: [linking, revision] });
      break;
    } catch (error) {
      // After a new linking, the same ids may be those of other units.
      const theirs = error.status === 409 && linking === generation && (await get("note", { a, b }));
      if (!theirs) throw new Error(`${error.message} Your text is kept, and the next note that you open starts with it.`);
      [saved, revision] = [theirs.value, theirs.number];
      preface = h("p", { class: "warning" }, h("bdi", {}, theirs.who),
        saved ? " has written a note here meanwhile. Both texts are below: edit them, and save." : " has removed this note meanwhile. Save to keep yours.");
    }
  }
  unsavedNote = "";
  await redraw();
}

/** Undoes a decision, and selects its link or unit, in another view if this one lacks it. */
async function undo(decision) {
  if (!decision) return;
  const undone = await send("page/undo", { seen: [generation, decision.number], receipts: receipts() });
  const { a, b, numbers, field, is_linked: isLinked } = undone;
  say("undo", `Undid your ${field === "note" ? "note on" : "decision about"} ${decisionName(undone, false).join("")}.`);
  await redraw();
  if (elementOf([a, b])) return select(elementOf([a, b]));
  const side = numbers.findIndex((unitNumber) => unitNumber !== null);
  if (side >= 0) await visit(hrefOf(a && b && !isLinked ? "unit" : "parallel", ["AB"[side], [a, b][side]], { a, b }));
}

/** Gives a unit or link its buttons. */
function decorate(element, thing) {
  things.set(element, thing);
  element.addEventListener("click", () => select(element, false), { capture: true });
  // The second half of a double click would land on whatever has moved under the pointer.
  const button = (label, work) =>
    h("button", { type: "button", onclick: ({ detail }) => detail < 2 && inTurn(() => work(thing)) }, label);
  const { link } = thing;
  if (!link) return element.querySelector("header").append(button("Note", writeNote));
  const isConfirmed = link.verdict === "confirmed";
  element.append(h("p", { class: "actions" },
    !isConfirmed && button(link.kind ? "Confirm" : "Add link", () => judge(thing, "confirmed")),
    link.kind && button(isConfirmed ? "Delete" : "Reject", () => judge(thing, "rejected")),
    (link.kind || link.verdict || link.note) && button("Note", writeNote)));
}
