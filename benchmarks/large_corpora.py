"""Seeded generators of corpora larger than any real one at hand, made from the real books."""

import json
import random
import re
import string

_PLANTED_SHARE = 0.02
_REMEMBERED = 5_000
_WORD = re.compile(r"[a-z0-9]+")


def texts_of(books):
    return {path.name: path.read_text("utf-8-sig", "replace") for path in sorted(books.iterdir())}


def cipher(number):
    """Text in one cipher shares next to nothing with text in another. The first is plain."""
    letters, digits, rng = string.ascii_lowercase, string.digits, random.Random(number)
    mixed = "".join(rng.sample(letters, 26)) if number else letters
    # With its dates and page numbers unchanged, a book's index would match itself in any cipher.
    figures = "".join(rng.sample(digits, 10)) if number else digits
    return str.maketrans(letters + letters.upper() + digits, mixed + mixed.upper() + figures)


def times_books(books, copies, folder):
    """Each book has the same reuse as before, with the other books in its cipher."""
    folder.mkdir()
    for name, text in texts_of(books).items():
        for copy in range(copies):
            (folder / f"{copy}-{name}").write_text(text.translate(cipher(copy)))


def excerpts(prose, rng):
    """The books in pieces of 1 to 8 kB, over and over, each time in a new cipher."""
    for copy in range(10**6):
        text, start = prose.translate(cipher(copy)), 0
        while start < len(text):
            yield text[start : (start := start + rng.randrange(1000, 8000))]


def mosaics(prose, rng):
    """Sentences at random. Most shingles are repeated, so the filter lets most texts through."""
    sentences = [s for s in re.split(r"(?<=[.!?]) ", prose) if 40 < len(s) < 600]
    while True:
        yield " ".join(rng.choices(sentences, k=rng.randrange(8, 50)))


def tables(prose, rng):
    """Rows of random digits."""
    while True:
        yield "\n".join(",".join(rng.choices(string.digits, k=10)) for _ in range(500))


def as_records(books, kind, size, path):
    with path.open("w") as file:
        for number, text in enumerate(kind(_prose(books), random.Random(1))):
            size -= file.write(json.dumps({"id": str(number), "text": text}) + "\n")
            if size <= 0:
                return


def _prose(books):
    return " ".join(" ".join(texts_of(books).values()).encode("ascii", "ignore").decode().split())


def with_planted_duplicates(books, kind, size, path):
    """Returns the planted pairs of ids. Plain sets put each at a Jaccard index of 0.8 or more."""
    rng, earlier, planted, written = random.Random(1), [], [], 0
    texts = kind(_prose(books), rng)
    with path.open("w") as file:
        for number in range(10**12):
            text = next(texts)
            if earlier and rng.random() < _PLANTED_SHARE:
                source, original = rng.choice(earlier)
                if _jaccard(original, edited := _edited(original, rng)) >= 0.8:
                    text = edited
                    planted.append((str(source), str(number)))
            # An even sample of all so far, so that pairs lie any distance apart.
            elif len(earlier) < _REMEMBERED:
                earlier.append((number, text))
            elif (place := rng.randrange(number)) < _REMEMBERED:
                earlier[place] = number, text
            written += file.write(json.dumps({"id": str(number), "text": text}) + "\n")
            if written >= size:
                return planted
    return planted


def _edited(text, rng):
    words = text.split()
    for _ in range(int(len(words) * rng.uniform(0, 0.025))):
        words[rng.randrange(len(words))] = rng.choice(words)
    return " ".join(words)


def _jaccard(a, b):
    a, b = (_WORD.findall(text.lower()) for text in (a, b))
    a, b = ({*zip(*(words[n:] for n in range(5)), strict=False)} for words in (a, b))
    return len(a & b) / max(len(a | b), 1)
