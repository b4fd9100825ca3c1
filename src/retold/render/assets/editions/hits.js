// Steps through the hits of a search that fill several pages. `counts` has the number on each page.

for (const key of ["q", "page", "hit"]) localKeys.add(key);

const soughtText = () => address().query.get("q") ?? "";

/** The address counts pages and hits from 1, and the scripts from 0. */
const indexAsked = (key) => Math.max(Math.min(parseInt(address().query.get(key)) || 1, 1e9), 1) - 1;
const hitsBefore = (counts, page) => counts.slice(0, page).reduce((sum, count) => sum + count, 0);

/** The index of the hit that the address names, if it is on this page, or else of the page's first. */
function currentHit(counts, page) {
  const [asked, first] = [indexAsked("hit"), hitsBefore(counts, page)];
  return asked >= first && asked < first + counts[page] ? asked : first;
}

/** Marks the current hit, and returns its element. Without `counts`, nothing is sought. */
function showHit(stepper, counts, page) {
  if (!counts?.length) return stepper.show(-1, counts ? 0 : null);
  const index = currentHit(counts, page);
  stepper.show(index, hitsBefore(counts, counts.length));
  document.querySelector(".hit.is-current")?.classList.remove("is-current");
  const mark = document.querySelectorAll(".unit .hit")[index - hitsBefore(counts, page)];
  mark?.classList.add("is-current");
  return mark;
}

/** Scrolls to an element, and saves the position at once so that a reload returns to it. */
function reveal(element, block = "center") {
  element?.scrollIntoView({ block });
  rememberScroll();
}

/** Puts the next or previous hit into the address, and returns its page. */
function stepHit(counts, page, by) {
  const total = hitsBefore(counts, counts.length);
  const index = (currentHit(counts, page) + by + total) % total;
  let reached = 0;
  const next = counts.findIndex((count) => (reached += count) > index);
  amendAddress({ hit: index + 1, page: next > 0 && next + 1 });
  return next;
}

/** The present view, at another of its pages. */
const hashOfPage = (page) => hashOf(address(), { page: page + 1, hit: null, a: null, b: null });
