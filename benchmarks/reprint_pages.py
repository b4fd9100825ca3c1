"""Makes dated pages that reprint articles along known trees, and scores `trace` on them."""

import datetime
import random
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

_LOOKS_LIKE = {"m": "rn", "h": "li", "d": "cl", "e": "c", "s": "f", "t": "l", "n": "u", "a": "o"}
_ENDINGS = ("s", "ed", "ing", "ly", "e")


class Press(NamedTuple):
    """How articles are reprinted and kept."""

    noise: tuple[float, ...] = (0.0,)
    """The shares of misread letters, of which each page has one."""
    lost: float = 0.0
    small_edits: float = 0.3
    """The share of edits that change only a word's ending."""
    edits: tuple[int, int] = (1, 7)
    printings: tuple[int, int] = (3, 14)
    articles_a_page: int = 1
    together: float = 0.0
    """The chance that a page takes two neighbouring articles from one page."""
    extracts: float = 0.1


def edited(words, press, chance, stock):
    words = list(words)
    for _ in range(chance.randint(*press.edits)):
        at, roll = chance.randrange(len(words) - 2), chance.random()
        if chance.random() < press.small_edits:
            at = max(range(at, at + 3), key=lambda n: len(words[n]))
            stem = words[at].rstrip(".,;:!?")
            ending = next((each for each in _ENDINGS if stem.endswith(each)), None)
            words[at] = stem.removesuffix(ending) if ending else stem + chance.choice(_ENDINGS[:2])
        elif roll < 0.1:
            words[at : at + 2] = words[at + 1], words[at]
        elif roll < 0.17 and len(words) > 200:
            del words[at : at + chance.randint(8, 50)]
        else:
            words[at : at + chance.randint(0, 2)] = stock(chance.choice([1, 1, 1, 2, 3, 12]))
    if chance.random() < press.extracts and len(words) > 250:
        return words[: chance.randint(len(words) // 2, len(words))]
    return words


def misread(text, share, chance):
    def wrong(letter):
        return chance.choice(
            [_LOOKS_LIKE.get(letter, "i"), chance.choice("aeilnrt'"), "", f"{letter} "]
        )

    return "".join(wrong(letter) if chance.random() < share else letter for letter in text)


def _day(number):
    return str(datetime.date(1840, 1, 1) + datetime.timedelta(number))


def pages_of(words, articles, press, seed):
    """Pages, and for each printing on them (page, start, end, article, parent page or None)."""
    chance, unused = random.Random(seed), iter(words)

    def take(count):
        return [next(unused) for _ in range(count)]

    def stock(count):
        at = chance.randrange(len(words) - count)
        return words[at : at + count] if count < 4 else chance.sample(words, count)

    pages, truth = [], []
    # Some articles run at the same time, and share their pages.
    for first in range(0, articles, 3 * press.articles_a_page):
        current = range(first, min(first + 3 * press.articles_a_page, articles))
        wanted = {article: chance.randint(*press.printings) for article in current}
        printed, contents, day = defaultdict(list), [], chance.randrange(5000)
        while due := [article for article in current if len(printed[article]) < wanted[article]]:
            chosen = [
                (article, None)
                for article in chance.sample(due, min(len(due), press.articles_a_page))
            ]
            if contents and chance.random() < press.together:
                chosen = chance.choice(contents)[:2]
            page, parts, day = f"p{chance.getrandbits(40):010x}", [], day + chance.randint(1, 9)
            is_lost = chance.random() < press.lost
            for article, source in chosen:
                source = source or (printed[article] and chance.choice(printed[article]))
                text = (
                    edited(source[0], press, chance, stock)
                    if source
                    else take(chance.randint(150, 500))
                )
                parent = source[1] if source else None
                printed[article].append((text, parent if is_lost else page))
                parts.append((article, text, parent))
            contents.append([(article, printed[article][-1]) for article, _, _ in parts])
            if is_lost:
                continue
            noise = chance.choice(press.noise)
            text = " ".join(chance.sample(words, 30))
            for article, own_words, parent in parts:
                start = len(text) + 2
                text += "\n\n" + misread(" ".join(own_words), noise, chance)
                truth.append((page, start, len(text), article, parent))
            text += "\n\n" + " ".join(chance.sample(words, 30))
            pages.append(
                {
                    "id": page,
                    "date": _day(day),
                    "paper": f"paper {chance.randrange(8)}",
                    "text": text,
                }
            )
    chance.shuffle(pages)
    return pages, truth


def revisions_of(pairs, noise, seed):
    """As `pages_of`, where each text's printings share out the edits that a real reviser made."""
    chance, pages, truth = random.Random(seed), [], []
    for article, (old, new) in enumerate(pairs):
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        edits = [n for n, step in enumerate(steps) if step[0] != "equal"]
        chance.shuffle(edits)
        printed = [(set(), None)]
        while len(edits) >= 3 and len(printed) < 10:
            parent = chance.randrange(len(printed))
            printed.append(
                (printed[parent][0] | {edits.pop() for _ in range(3)}, f"{article}-{parent}")
            )
        for number, (made, parent) in enumerate(printed):
            parts = (new[k:m] if n in made else old[i:j] for n, (_, i, j, k, m) in enumerate(steps))
            text = misread(" ".join(word for part in parts for word in part), noise, chance)
            pages.append({"id": f"{article}-{number}", "date": _day(number), "text": text})
            truth.append((f"{article}-{number}", 0, len(text), article, parent))
    return pages, truth


class Score(NamedTuple):
    parents: float
    families_an_article: float
    merged: int
    links: list[tuple[float, bool]]
    """Each parent that was given: its confidence, and whether it is right."""

    def calibration(self, edges=(0, 0.5, 0.8, 0.95, 1.01)):
        """For each band of confidence, the mean, the share that is right, and the count."""
        for low, high in pairwise(edges):
            if links := [link for link in self.links if low <= link[0] < high]:
                yield *map(fmean, zip(*links, strict=True)), len(links)

    def __str__(self):
        bands = ", ".join(f"{said:.2f}→{right:.2f} ({n})" for said, right, n in self.calibration())
        families = f"{self.families_an_article:.2f} families an article, {self.merged} merged"
        return f"parents {self.parents:.3f}, {families}; {bands}"


def score(truth, rows):
    """Each true printing is judged by the row that overlaps it most."""
    on_page, families, articles = defaultdict(list), defaultdict(set), defaultdict(set)
    for row in rows:
        on_page[row.id].append(row)
    right, links = [], []
    for page, start, end, article, parent in truth:
        shared = {row: min(end, row.end) - max(start, row.start) for row in on_page[page]}
        row = max((row for row in shared if shared[row] > 0), key=shared.get, default=None)
        families[article].add(row.family if row else page)
        articles[row.family if row else (page, start)].add(article)
        if parent:
            right.append(bool(row) and row.parent == parent)
        if row and row.parent:
            links.append((row.confidence, row.parent == parent))
    merged = sum(len(held) > 1 for held in articles.values())
    return Score(fmean(right), fmean(map(len, families.values())), merged, links)
