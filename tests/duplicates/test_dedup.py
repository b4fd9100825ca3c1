import csv
import hashlib
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles import scramble, shingle_set, similarity

import retold
from retold.text.hashing import hash_words

FOX = [
    "The quick brown fox jumps over the lazy dog.",
    "The quick brown fox jumps over the lazy dog",
    "A quick brown fox jumps over the lazy dog.",
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit.",
    "Lorem ipsum dolor sit amet",
    "Dolor sit amet, consectetur adipiscing elit!",
]
AS_WRITTEN = {"unit": "char", "ngram": 4, "normalize": "none"}


def pairs(texts, **options):
    return {(p.a, p.b): round(p.similarity, 4) for p in retold.dedup(texts, **options).pairs}


def test_characters_as_written():
    assert pairs(FOX, **AS_WRITTEN) == {("0", "1"): 0.9756, ("0", "2"): 0.9048, ("1", "2"): 0.881}
    assert pairs(FOX, threshold=0.4, **AS_WRITTEN)["3", "4"] == 0.434


def test_containment_keeps_the_larger_text():
    result = retold.dedup([FOX[4], FOX[3]], measure="containment", threshold=1, **AS_WRITTEN)
    assert list(result) == [retold.Member("1", 1, None, 1.0), retold.Member("0", 1, "1", 1.0)]


def test_no_duplicates_at_all(prose):
    result = retold.dedup([prose(50) for _ in range(100)])
    assert (len(result), len(result.pairs), result.keep_mask.sum()) == (0, 0, 100)
    assert result.to_arrow().column_names == ["id", "group", "duplicate_of", "similarity"]
    assert len(retold.dedup([])) == len(retold.dedup(["a"], against=[])) == 0


@pytest.mark.parametrize("options", [{}, {"method": "minhash"}, {"measure": "containment"}])
def test_short_unrelated_texts_and_empty_ones_are_never_grouped(options):
    texts = ["", "", None, " ... ", "!", "yes", "no", "no no", "yes no", "no yes", "Yes!"]
    assert pairs(texts, threshold=0.01, **options) == {("5", "10"): 1.0}


@pytest.mark.parametrize("transitive", [False, True])
@pytest.mark.parametrize("ending", ["same", "{}"])
def test_200_000_copies_form_one_group_but_their_pairs_are_refused(prose, ending, transitive):
    text = f"{prose(25)} {ending}"
    result = retold.dedup([text.format(n) for n in range(200_000)], transitive=transitive)
    assert (len(result), result[-1].group, result[-1].duplicate_of) == (200_000, 1, "0")
    with pytest.raises(retold.OutputError, match=r"over 10,000,000 pairs.*max_pairs="):
        len(result.pairs)


def test_the_limit_on_pairs_counts_copies_and_is_inclusive(prose):
    text = prose(60)
    texts = [text, text, f"{text} more", f"{text} more"]
    assert len(pairs(texts, max_pairs=6)) == 6
    with pytest.raises(retold.OutputError):
        pairs(texts, max_pairs=5)


def test_a_chain_is_one_group_only_if_transitive():
    words = [f"w{n}" for n in range(400)]
    chain = [" ".join(words[start : start + 100]) for start in range(0, 300, 5)]
    result = retold.dedup(chain)
    assert result[-1].group == 20
    assert min(row.similarity for row in result) >= 0.8
    joined = retold.dedup(chain, transitive=True)
    assert joined[-1] == retold.Member("59", 1, "0", 0.0)


def test_a_document_of_over_a_million_shingles():
    words = list(map(str, range(1_200_000)))
    texts = [" ".join(words), " ".join(words[100_000:])]
    assert retold.dedup(texts)[1].similarity == (1_100_000 - 4) / (1_200_000 - 4)


def test_text_options_apply():
    texts = ["The élèves were running home", "élèves  were RUNNING home", "eleves were runs home"]
    assert pairs(texts, stop_words=["the"]).keys() == {("0", "1")}
    assert len(pairs(texts, stop_words=["the"], stem="english", fold_marks=True)) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"threshold": bad}, "above 0 and at most 1") for bad in (0, -1, 80, float("nan"))),
        ({"measure": "cosine"}, "jaccard, dice, containment"),
        ({"measure": "containment", "method": "minhash"}, "Use method='exact'"),
        ({"transitive": True, "against": ["x"]}, "transitive=True cannot apply"),
        ({"treshold": 0.5}, "Did you mean 'threshold'"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(retold.SettingsError, match=message):
        retold.dedup(["a"], **options)


def test_the_mask_filters_the_callers_own_table(prose):
    text = prose(40)
    columns = {"id": ["007", "b", "c", "d"], "text": [text, None, text, "x"], "n": [1, 2, 3, 4]}
    for table in (
        pd.DataFrame(columns, index=[9, 9, 3, 1]),
        pl.DataFrame(columns),
        pa.table(columns),
    ):
        result = retold.dedup(table, threshold=np.float64(0.9))
        assert result[1] == retold.Member("c", 1, "007", 1.0)
        kept = (
            table[result.keep_mask]
            if isinstance(table, pd.DataFrame)
            else table.filter(result.keep_mask)
        )
        assert np.asarray(kept["n"]).tolist() == [1, 2, 4]


def test_columns_mixed_types_and_missing_values(prose):
    text = prose(40)
    frame = pd.DataFrame({"id": ["007", 7, 8], "text": [text, np.nan, text]})
    assert pairs(frame) == {("007", "8"): 1.0}
    texts = [text, None, text]
    for column in (frame["text"], frame["text"].tolist(), pl.Series(texts), pa.array(texts)):
        assert pairs(column) == {("0", "2"): 1.0}
    with pytest.raises(retold.InputError, match=r"no column 'body' \(found 'id', 'text'\)"):
        retold.dedup(pl.DataFrame({"id": [1], "text": ["x"]}), text_field="body")


def test_signatures_are_the_documented_ones(prose):
    texts = [prose(count) for count in (0, 2, 5, 30)]
    stream = np.frombuffer(hashlib.shake_128(b"retold minhash").digest(8 * 20), "<u4").tolist()

    def shingle_hash(words):
        value = 0
        for word_hash in hash_words(words).tolist():
            value = (value * 0x9E3779B97F4A7C15 + word_hash) % 2**64
        return scramble(value)

    expected = [
        [
            min(((a | 1) * shingle_hash(run) + b) % 2**32 for run in runs) if runs else 2**32 - 1
            for a, b in zip(stream[::2], stream[1::2], strict=True)
        ]
        for runs in map(shingle_set, texts)
    ]
    assert retold.minhash(texts, permutations=20).tolist() == expected


def test_signatures_estimate_jaccard(prose):
    text = prose(400)
    for share in (0.01, 0.05, 0.2):
        texts = [text, prose.reworded(text, share)]
        a, b = retold.minhash(texts, permutations=2048)
        assert (a == b).mean() == pytest.approx(
            float(similarity(*map(shingle_set, texts))), abs=0.04
        )


@pytest.mark.parametrize(
    ("name", "threshold"), [("reuters", 0.8), ("reuters", 0.5), ("spdx", 0.8), ("spdx", 0.5)]
)
def test_real_corpora_give_their_known_pairs(data, name, threshold):
    with (data("records") / f"{name}.truth-{threshold}.tsv").open() as file:
        truth = {(row["a"], row["b"]) for row in csv.DictReader(file, delimiter="\t")}
    found = pairs(data("records") / f"{name}.jsonl", threshold=threshold, no_symbols=True)
    assert found.keys() == truth


def test_the_order_of_the_inputs_does_not_change_the_pairs(prose):
    texts = {
        str(n): prose.reworded(text, 0.02) for n, text in enumerate([prose(80), prose(80)] * 15)
    }
    shuffled = dict(random.Random(1).sample(sorted(texts.items()), len(texts)))
    found = [{frozenset(p): s for p, s in pairs(given).items()} for given in (texts, shuffled)]
    assert found[0] == found[1] != {}
