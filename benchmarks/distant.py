"""Makes pairs of editions that lie far apart, from a close pair whose links are known."""

import csv
import random
import re
import string
import subprocess
from collections import Counter, defaultdict

_BOOKS = """Gen Exod Lev Num Deut Josh Judg Ruth 1Sam 2Sam 1Kgs 2Kgs 1Chr 2Chr Ezra Neh Esth Job Ps
Prov Eccl Song Isa Jer Lam Ezek Dan Hos Joel Amos Obad Jonah Mic Nah Hab Zeph Hag Zech Mal Matt Mark
Luke John Acts Rom 1Cor 2Cor Gal Eph Phil Col 1Thess 2Thess 1Tim 2Tim Titus Phlm Heb Jas 1Pet 2Pet
1John 2John 3John Jude Rev"""
_VERSE = re.compile(r"^ *([A-Z][A-Za-z ]+) (\d+):(\d+): ", re.MULTILINE)


def modern_verses():
    """The World English Bible, from Debian's diatheke and sword-text-web, by reference."""
    command = ["diatheke", "-b", "engWEB2015eb", "-f", "plain", "-k", "Gen-Mal;Matt-Rev"]
    parts = _VERSE.split(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    names, verses = dict(zip(dict.fromkeys(parts[1::4]), _BOOKS.split(), strict=True)), {}
    # diatheke repeats the last psalm's heading on a line after every later verse.
    headings = {line for line, n in Counter("".join(parts[4::4]).splitlines()).items() if n > 9}
    for book, chapter, verse, text in zip(*(parts[n::4] for n in range(1, 5)), strict=True):
        first, *rest = text.splitlines()
        lines = [first, *(line for line in rest if line not in headings)]
        verses[f"{names[book]}.{chapter}.{verse}"] = " ".join(" ".join(lines).split())
    return verses


def translated(units, details, verses):
    """Each linked unit of side b, with its linked verses from another translation."""
    references = defaultdict(list)
    with details.open() as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            references[row["b_id"]] += row["verses"].split()

    def place(reference):
        return [int(part) if part.isdigit() else part for part in reference.split(".")]

    return {
        name: " ".join(verses.get(verse, "") for verse in sorted(references[name], key=place))
        or text
        for name, text in units.items()
    }


def reworded(units, share, seed=0):
    """That share of the words is changed: half of them always alike, as a translator would."""
    rng, everything = random.Random(seed), " ".join(units.values()).split()
    usual = defaultdict(lambda: "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))))

    def word(old):
        bare = old.rstrip(string.punctuation)
        if rng.random() >= share:
            return old
        other = rng.choice(everything).rstrip(string.punctuation)
        new = rng.choice([usual[bare.lower()]] * 3 + [other, "", f"{other} {usual[other]}"])
        return new + old[len(bare) :]

    def unit(text):
        clauses = re.split(r"(?<=[,;]) ", text)
        for n in range(len(clauses) - 1):
            if rng.random() < share / 2 and not re.search("[.?!]", clauses[n]):
                clauses[n : n + 2] = clauses[n + 1], clauses[n]
        return " ".join(map(word, " ".join(clauses).split()))

    return {name: unit(text) for name, text in units.items()}


def misread(units, share, seed=0):
    """That share of the letters is wrong, and words are split and joined, and punctuation lost."""
    rng = random.Random(seed)

    def character(old):
        if rng.random() >= share:
            return old
        if not old.isalpha():
            return "" if rng.random() < 0.5 else old
        return rng.choice(string.ascii_lowercase) + rng.choice([""] * 8 + [" ", ". "])

    return {name: "".join(map(character, text)) for name, text in units.items()}
