"""Small families of reprints with known trees."""

import retold


def changed(text, *places):
    """With the words at these places replaced by some that no scanner would make of them."""
    words = text.split()
    for place in places:
        words[place] = f"quixotry{place}"
    return " ".join(words)


def lineage(prose):
    """b and c come from a, and d from b."""
    a = prose(300)
    b = changed(a, 40, 90, 140)
    return {"a": a, "b": b, "c": changed(a, 190, 240), "d": changed(b, 65, 215)}


def dated(texts, *dates, papers="ABCDE"):
    """By default ten days apart."""
    dates = dates or ["1850-01-01", "1850-01-11", "1850-01-21", "1850-01-31", "1850-02-10"]
    return [
        retold.Document(name, text, {"date": date, "paper": paper})
        for (name, text), date, paper in zip(texts.items(), dates, papers, strict=False)
    ]
