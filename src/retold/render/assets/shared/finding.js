// Finds a phrase as people type it: whatever its case, accents, punctuation and line ends.
// The phrase becomes a regular expression, and texts are searched as they are. Normalising the texts
// instead would mean mapping each hit's offsets back.

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/u;
// In Indian scripts a mark is a vowel, so only these count as accents.
const ACCENT = "[\\u0300-\\u036f\\u0591-\\u05c7\\u0610-\\u061a\\u0640\\u064b-\\u065f\\u0670\\u00ad\\u200b-\\u200d]";
const ACCENTS = new RegExp(ACCENT, "g");
const WORD_LETTERS = "\\p{L}\\p{N}\\p{M}";
const PLAIN_SPELLINGS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const EXCERPT_CONTEXT = 70;

const folded = (text) => text.normalize("NFKD").toLowerCase().replace(ACCENTS, "").normalize("NFC")
  .replace(/[ßæœøłđıς]/g, (letter) => PLAIN_SPELLINGS[letter]);
const wordsOf = (text) => folded(text).match(new RegExp(`[${WORD_LETTERS}]+`, "gu")) ?? [];

let letterVariants = null;

/** The letters that fold to `plain`: é for e, and the ligature for fi. */
function variantsOf(plain) {
  if (!letterVariants) {
    const codes = [[0xc0, 0x2000], [0xfb00, 0xfff0]].flatMap(([first, stop]) => Array.from({ length: stop - first }, (_, n) => first + n));
    letterVariants = Map.groupBy(codes.map((code) => String.fromCharCode(code)).filter((letter) => /[\p{L}\p{N}]/u.test(letter)), folded);
  }
  return letterVariants.get(plain)?.join("") ?? "";
}

function wordPattern(letters, alike) {
  let pattern = "";
  for (let at = 0; at < letters.length; ) {
    const size = [3, 2].find((n) => at + n <= letters.length && variantsOf(letters.slice(at, at + n).join(""))) ?? 1;
    const some = letters.slice(at, (at += size));
    const same = size > 1 ? [] : [...(alike.find((group) => group.includes(some[0])) ?? some)];
    pattern += size > 1
      ? `(?:[${variantsOf(some.join(""))}]|${wordPattern(some.slice(0, 1), alike)}${wordPattern(some.slice(1), alike)})`
      : `[${same.map((letter) => letter + variantsOf(letter)).join("")}]${ACCENT}*`;
    if (at < letters.length && UNSPACED.test(letters[at])) pattern += `[^${WORD_LETTERS}]*`;
  }
  return pattern;
}

/**
 * A regular expression for the phrase, or null if it has no word. With `unfinished`, its last word may
 * go on. `alike` lists letters that stand for each other, such as "uv", and `spellings` gives
 * the ways to write a folded word.
 */
function phrasePattern(phrase, { unfinished = false, alike = [], spellings = (word) => [word] } = {}) {
  const words = wordsOf(phrase).map((word) => [...word]);
  if (!words.length) return null;
  const isSpaced = (letter) => !UNSPACED.test(letter);
  const gapAfter = (n) => `[^${WORD_LETTERS}]${isSpaced(words[n].at(-1)) && isSpaced(words[n + 1][0]) ? "+" : "*"}`;
  const spelled = (word) => `(?:${spellings(word.join("")).map((each) => wordPattern([...each], alike)).join("|")})`;
  const body = words.map((word, n) => (n ? gapAfter(n - 1) : "") + spelled(word)).join("");
  const spacedLetter = `(?!${UNSPACED.source})[${WORD_LETTERS}]`;
  const start = isSpaced(words[0][0]) ? `(?<!${spacedLetter})` : "";
  const end = isSpaced(words.at(-1).at(-1)) && !unfinished ? `(?!${spacedLetter})` : "";
  return new RegExp(start + body + end, "giu");
}

const codePointsIn = (text) => text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);

/** Where the pattern matches, as `[start, end]` in code points. */
function rangesFound(pattern, text) {
  let [units, offset] = [0, 0];
  const reach = (to) => ((offset += codePointsIn(text.slice(units, to))), (units = to), offset);
  return Array.from(text.matchAll(pattern), (match) => [reach(match.index), reach(match.index + match[0].length)]);
}

/** Lets the page answer clicks and keys during a long search. Resolves to false if a later one has begun. */
let latestSearch = null;
function beginSearch() {
  const search = (latestSearch = { breathed: performance.now() });
  return async function goesOn() {
    if (performance.now() - search.breathed > 30) {
      await new Promise((resolve) => setTimeout(resolve));
      search.breathed = performance.now();
    }
    return search === latestSearch;
  };
}

/** A hit between its neighbouring words, of which it may get `EXCERPT_CONTEXT` characters or more. */
function excerptOf(before, hit, after) {
  const lead = before.length < EXCERPT_CONTEXT ? before : `…${before.slice(-EXCERPT_CONTEXT).replace(/^\S{0,20}\s+/, "")}`;
  const tail = after.length < EXCERPT_CONTEXT ? after : `${after.slice(0, EXCERPT_CONTEXT).replace(/\s+\S{0,20}$/, "")}…`;
  return h("span", { class: "excerpt", dir: "auto" }, lead.toWellFormed(), h("mark", { class: "hit" }, hit), tail.toWellFormed());
}

/** "3 of 12" between two buttons. `step` gets 1 or -1, also from Enter and Shift+Enter in `input`. */
function hitStepper(input, step) {
  const status = h("span", { role: "status" });
  const button = (label, sign, by) => h("button", { type: "button", "aria-label": label, title: label, onclick: () => step(by) }, sign);
  const buttons = [button("Previous hit", "↑", -1), button("Next hit", "↓", 1)];
  const element = h("span", { class: "stepper", hidden: true }, status, buttons);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    step(event.shiftKey ? -1 : 1);
  });
  return {
    element,
    /** `index` is -1 if no hit is chosen, and `total` is null if nothing is sought. */
    show(index, total) {
      element.hidden = total === null;
      status.textContent = index >= 0 ? `Hit ${number(index + 1)} of ${number(total)}` : counted(total ?? 0, "hit");
      for (const each of buttons) each.disabled = !total;
    },
  };
}
