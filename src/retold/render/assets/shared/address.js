// The URL's fragment, called the address, holds the state of the page, so that Back, a reload and a
// copied link restore it. It names things by ids and offsets, so it still holds in a later report:
//
//     #view/part/part?key=value&key=value

/** The query keys that belong to one view only. Each page adds to them. Links keep all other keys. */
const localKeys = new Set();

function parseAddress(hash) {
  const [path, query = ""] = hash.replace(/^#/, "").split("?");
  // Unlike decodeURIComponent, this takes a link that was cut short.
  const decoded = (part) => new URLSearchParams(`part=${part.replaceAll("&", "%26").replaceAll("+", "%2B")}`).get("part");
  const [view, ...parts] = path.split("/").map(decoded);
  return { view, parts, query: new URLSearchParams(query) };
}

const address = () => parseAddress(location.hash);

/** In `changes`, a list repeats its key, and null, false or "" removes it. */
function hashOf({ view, parts = [], query = [] }, changes = {}) {
  const changed = new URLSearchParams(query);
  for (const [key, values] of Object.entries(changes)) {
    changed.delete(key);
    for (const value of [values].flat()) if (value || value === 0) changed.append(key, value);
  }
  const path = [view, ...parts].map((part) => encodeURIComponent(String(part).toWellFormed())).join("/");
  return `#${path}${changed.size ? `?${changed}` : ""}`;
}

/** A link to a view, with its local keys. */
const hrefOf = (view, parts = [], keys = {}) => hashOf({ view, parts }, keys);

/** The same link, with the current address's keys that are not local added to it. */
function withCarriedKeys(hash) {
  const target = parseAddress(hash);
  const query = [
    ...[...address().query].filter(([key]) => !localKeys.has(key)),
    ...[...target.query].filter(([key]) => localKeys.has(key)),
  ];
  return hashOf({ ...target, query });
}

/** Goes to another view, as a click on a link would. */
function go(hash) {
  rememberScroll();
  location.hash = withCarriedKeys(hash);
}

/** Records a change that is already on the screen, without adding an entry to the history. */
function amendAddress(changes, parts = address().parts) {
  const hash = hashOf({ ...address(), parts }, changes);
  if (hash !== location.hash) history.replaceState(history.state, "", hash);
}

const rememberScroll = () => history.replaceState({ ...history.state, top: scrollY }, "");

/** Whether this step of the history has no scroll position yet. */
const isNewStep = () => history.state?.top === undefined;

/** Scrolls to where the reader was on this step of the history. False if the step is new. */
function restoreScroll() {
  if (!isNewStep()) scrollTo(0, history.state.top);
  return !isNewStep();
}

/** Calls `work` once events have paused, unless the reader has gone to another view meanwhile. */
function debounced(work, milliseconds = 200) {
  let timer;
  addEventListener("hashchange", () => clearTimeout(timer));
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

/** Ties a form control to a key. Returns what sets the control from the address. */
function bindControl(control, key, changed) {
  const isBox = control.type === "checkbox";
  const apply = () => {
    amendAddress({ [key]: isBox ? control.checked !== control.defaultChecked && (control.checked ? "yes" : "no") : control.value });
    changed();
  };
  control.addEventListener("input", control.matches("[type=search], [type=text]") ? debounced(apply) : apply);
  return () => {
    const value = address().query.get(key);
    if (isBox) control.checked = value === null ? control.defaultChecked : value === "yes";
    else control.value = value ?? "";
  };
}

function scrollToSection() {
  const section = byId(address().view);
  if (section?.matches("#overview section, #overview section *")) section.scrollIntoView();
  else scrollTo(0, 0);
}

/** Calls `draw` with the address, now and whenever it changes. A view that is a report's section is scrolled to. */
function route(draw) {
  const arrive = attempting("address", async () => {
    await draw(address());
    if (!restoreScroll()) scrollToSection();
  });
  addEventListener("hashchange", arrive);
  arrive();
}

// Update a link just before it is followed or copied, since the carried keys change without a redraw.
for (const kind of ["pointerover", "focusin", "click"]) {
  addEventListener(kind, ({ target }) => {
    const link = target.closest?.('a[href^="#"]');
    link?.setAttribute("href", withCarriedKeys(link.getAttribute("href")));
    if (!link || kind !== "click") return;
    rememberScroll();
    if (link.hash === location.hash) scrollToSection();
  }, { capture: true });
}
addEventListener("scroll", debounced(rememberScroll));
history.scrollRestoration = "manual";
