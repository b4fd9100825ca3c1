// Sends decisions. Each names the revision that was on the screen, so none overwrites another unseen.

let lastDecision = null;
let generation = 0;

function reviewer() {
  const name = byId("who").value.trim();
  if (!name) throw new Error("Enter your name under Reviewer: each decision records who made it.");
  return name;
}

/** The page is drawn anew even after a refusal, to show what somebody else has done. */
async function send(path, body) {
  try {
    await call("POST", path, { ...body, who: reviewer() });
  } finally {
    await redraw(true).catch(() => {});
  }
}

async function judge({ link }, verdict) {
  if (!link || link.verdict === verdict) return;
  const [a, b] = link.ids;
  await send("/page/decide", { a, b, field: "verdict", value: verdict, seen: [generation, link.verdict_revision ?? 0] });
}

async function writeNote({ link, unit, side }, draft = null, trouble = "") {
  const noted = link ?? unit;
  if (!noted) return;
  const [a, b] = link?.ids ?? (side ? ["", unit.id] : [unit.id, ""]);
  const field = h("textarea", { "aria-label": "Note", dir: "auto", maxlength: 20000, onkeydown: (event) => {
    if (event.key === "Escape" && field.value !== (noted.note ?? "")) event.preventDefault();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.querySelector(".primary").click();
  } }, draft ?? noted.note);
  const about = link ? link.numbers.map((own, each) => placeOf(each, own)).join(" – ") : placeOf(side, unit.number);
  const value = await ask(`${trouble}Note on ${about}`, "Save", field);
  if (value === null || value.trim() === (noted.note ?? "")) return;
  try {
    await send("/page/decide", { a, b, field: "note", value, seen: [generation, noted.note_revision ?? 0] });
  } catch (error) {
    // What was typed is never lost: the dialog opens again, with the other note if there is one.
    const fresh = keyOf(selectedThing()) === keyOf({ link, unit, side }) ? selectedThing() : { link, unit, side };
    const theirs = error.status === 409 && (fresh.link ?? fresh.unit).note ? ` The note now reads: “${(fresh.link ?? fresh.unit).note}”` : "";
    await writeNote(fresh, value, `${error.message}${theirs}\n\n`);
  }
}

async function undo() {
  if (lastDecision) await send("/page/undo", { number: lastDecision.number });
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
    (link.kind || link.verdict) && button("Note", writeNote)));
}
