"""Quality and speed of the preset `meaning`."""

import csv
import random
import time

import scores
from passages import aligned, rows_in
from timing import RETOLD, apart, once

MEANING = ["--preset", "meaning"]
PAN_PAIRS_OF_A_KIND = 40


def _table(path):
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def _f1(case, rows):
    return scores.cover(_table(case / "truth.tsv"), rows)


def meaning(data, scratch):
    for case in sorted((data / "meaning").iterdir()):
        job = case / "susp", "--against", case / "src", "--preset"
        new, old = (_f1(case, aligned(scratch, *job, name)) for name in ("meaning", "paraphrase"))
        yield case.name, f"F1 {new:.3f}; paraphrase {old:.3f}"


def _time_to_read_all(books, output):
    """Estimated from 2,000 sentences."""
    from retold.meaning.model import model_from
    from retold.text.sentences import sentence_starts

    text = " ".join(path.read_text("utf-8", "replace") for path in sorted(books.iterdir()))
    starts, model = sentence_starts(text).tolist(), model_from(None)
    chosen = random.Random(0).sample(range(len(starts) - 1), 2000)
    sample = [" ".join(text[starts[n] : starts[n + 1]].split()) for n in chosen]
    model.vectors(["This loads the model."])
    began = time.perf_counter()
    model.vectors(sample)
    output.write_text(str((time.perf_counter() - began) * len(starts) / len(sample)))


def meaning_among_books(data, scratch):
    apart(_time_to_read_all, data / "books", scratch / "seconds")
    everything, output = float((scratch / "seconds").read_text()), scratch / "out.jsonl"
    for name in ("rewritten-gpt4", "translated-de", "translated-hi"):
        case = data / "meaning" / name
        sides = case / "susp", "--against", case / "src", "--against", data / "books"
        cost = once([*RETOLD, "align", *sides, *MEANING, "-o", output])
        speed = f"{everything / cost.seconds:.0f}× as fast as reading all ({everything:,.0f} s)"
        yield f"{name} among books", f"F1 {_f1(case, rows_in(output)):.3f}; {cost}, {speed}"


def meaning_on_pan(data, scratch):
    """A sample, since the model would read most of the corpus."""
    corpus, listed = data / "pan", []
    for kind in sorted(corpus.glob("0*")):
        pairs = (kind / "pairs").read_text().splitlines()
        listed += random.Random(0).sample(pairs, PAN_PAIRS_OF_A_KIND)
    (scratch / "pairs").write_text("\n".join(listed))
    chosen = {tuple(pair.split()) for pair in listed}
    truth, summaries = (
        {pair: cases for pair, cases in scores.pan_truth(corpus, kinds).items() if pair in chosen}
        for kinds in ("*", "05*")
    )
    for preset in ("paraphrase", "meaning"):
        job = corpus / "susp", "--against", corpus / "src", "--only-pairs", scratch / "pairs"
        rows = aligned(scratch, *job, "--preset", preset)
        figures = scores.plagdet(truth, rows), scores.pan_recall(summaries, rows)
        yield (
            f"{len(listed)} pairs of pan, {preset}",
            "plagdet {:.3f}; recall of summaries {:.2f}".format(*figures),
        )


def translations(data, scratch):
    folder, output = data / "translations", scratch / "links.tsv"
    cost = once(
        [*RETOLD, "editions", "link", folder / "de.xml", folder / "fr.xml", *MEANING, "-o", output]
    )
    linked = [f"{row['a']}\t{row['b']}\n" for row in _table(output) if row["a"] and row["b"]]
    output.write_text("".join(["a\tb\n", *linked]))
    yield "translations", f"{scores.pairs(folder / 'links.tsv', output)}; {cost}"


BENCHMARKS = [meaning, meaning_among_books, meaning_on_pan, translations]
