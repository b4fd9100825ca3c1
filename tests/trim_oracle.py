"""What `trim --cut words` must give, in plain Python."""

from itertools import groupby, pairwise

from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import tokenise


def tokens_of(texts):
    """For each text, its tokens as key, start and end."""
    tokens = tokenise(texts, WordRules(TextSettings(), signs=True))
    keys = [tokens.vocabulary.keys[word] for word in tokens.words.tolist()]
    rows = list(zip(keys, tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    return [rows[first:stop] for first, stop in pairwise(tokens.bounds.tolist())]


def cuts_of_words(texts, length, references=None):
    first, cuts, everything = {}, [], {**(references or {}), **texts}
    for name, tokens in zip(everything, tokens_of(list(everything.values())), strict=True):
        keys, sources = [key for key, _, _ in tokens], {}
        for i in range(len(keys) - length + 1):
            here = name, tokens[i][1], tokens[i + length - 1][2]
            if (source := first.setdefault(" ".join(keys[i : i + length]), here)) is not here:
                sources[i] = source
        repeated = {i + step for i in sources for step in range(length)}
        for is_cut, places in groupby(range(len(keys)), repeated.__contains__):
            if is_cut and name in texts:
                i, *_ = places = list(places)
                cuts.append((name, tokens[i][1], tokens[places[-1]][2], len(places), *sources[i]))
    return cuts
