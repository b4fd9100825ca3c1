"""The preset `meaning` in each job, with a stand-in for the model."""

import subprocess
import sys

import pytest
from cipher import Bilingual, sentences, translated
from playwright.sync_api import expect
from prose import Prose

import retold
from retold.passages.candidates import neighbours

prose = Prose(5)
SOURCES = {f"source {n}": sentences(prose, 30) for n in range(4)}
TEXTS = {name: " ".join(source_sentences) for name, source_sentences in SOURCES.items()}
TAKEN = SOURCES["source 1"][10:15]
# The translator has made one sentence of the second and third.
TRANSLATION = translated(" ".join([TAKEN[0], f"{TAKEN[1][:-1]}, {TAKEN[2]}", *TAKEN[3:]]))
QUOTED = " ".join(" ".join(SOURCES["source 2"][5:9]).split()[3:-3])
ESSAY = " ".join(
    [*sentences(prose, 6), TRANSLATION, *sentences(prose, 6), QUOTED, *sentences(prose, 4)]
)
EXPECTED = [("source 1", TRANSLATION[:-1], "meaning"), ("source 2", QUOTED, "words")]


def found(result):
    return [(passage.b, passage.a_text, passage.evidence) for passage in result]


def aligned(documents, **options):
    return retold.align(documents, **{"preset": "meaning", "model": Bilingual(), **options})


def test_a_translation_is_found_and_a_quotation_keeps_its_ends(anywhere):
    result = aligned({"essay": ESSAY}, against=TEXTS)
    assert found(result) == EXPECTED
    assert (result[0].b_text, result[0].similarity) == (" ".join(TAKEN)[:-1], 1.0)
    assert result.shares.borrowed["words"][0] == len(f"{TRANSLATION} {QUOTED}".split())
    assert "evidence" not in retold.align({"essay": ESSAY}, against=TEXTS).schema


def test_it_follows_the_scope():
    everything = {"essay": ESSAY, **TEXTS}
    assert (
        found(aligned(everything)) == found(aligned(dict(reversed(everything.items())))) == EXPECTED
    )
    listed = [("essay", "source 1"), ("essay", "source 3"), ("source 0", "source 2")]
    assert found(aligned(everything, only_pairs=listed)) == EXPECTED[:1]
    assert found(aligned(everything, ignore=TRANSLATION)) == EXPECTED[1:]
    rows = [
        {"id": name, "text": text, "paper": name in ("essay", "source 1")}
        for name, text in everything.items()
    ]
    assert found(aligned(rows, series="paper")) == EXPECTED[1:]
    [inside] = aligned(f"{TEXTS['source 1']} {TRANSLATION}", within=True)
    assert inside.b_text == TRANSLATION[:-1]
    assert not aligned(["", "…"])


def test_clustered_cells_find_the_same(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_COMPARISONS", 0)
    monkeypatch.setattr(neighbours, "_SENTENCES_PER_CELL", 3)
    monkeypatch.setattr(neighbours, "_SAMPLED_PER_CELL", 3)
    assert found(aligned({"essay": ESSAY, **TEXTS})) == EXPECTED


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_all_that_paraphrase_does(seed):
    seeded_prose = Prose(seed)
    source = sentences(seeded_prose, 60)
    pieces = [
        seeded_prose.reworded(" ".join(source[n : n + 4]), seeded_prose.random.random() / 2)
        for n in range(0, 60, 7)
    ]
    texts = [" ".join(f"{piece} {seeded_prose(70)}." for piece in pieces), " ".join(source)]
    wider, narrower = list(aligned(texts)), retold.align(texts, preset="paraphrase")
    assert len(narrower) > 2
    for old in narrower:
        assert any(
            new.a_start <= old.a_start < old.a_end <= new.a_end
            and new.b_start <= old.b_start < old.b_end <= new.b_end
            for new in wider
        )


def test_an_index_keeps_the_vectors_and_knows_its_model(tmp_path):
    retold.Index(tmp_path, preset="meaning", model=Bilingual()).add({**TEXTS, "empty": ""})
    index = retold.Index(tmp_path, model=(model := Bilingual()))
    index.add({"late": " ".join(sentences(prose, 5))})
    retold.Index(tmp_path).remove("source 0")
    assert found(index.query(ESSAY)) == EXPECTED
    assert not set(SOURCES["source 3"]) <= set(model.read)
    assert found(index.query(ESSAY, exclude="source 1")) == EXPECTED[1:]
    index.check()
    with pytest.raises(retold.SettingsError, match="Pass that as model= again"):
        retold.Index(tmp_path).query(ESSAY)
    for call in ("query", "add"):
        with pytest.raises(retold.SettingsError, match="another model"):
            getattr(retold.Index(tmp_path, model=Bilingual(1)), call)({"new": ESSAY})


def test_a_text_is_linked_with_its_translation():
    a = SOURCES["source 0"][:12]
    b = [translated(unit) for unit in [*a[:3], f"{a[3]} {a[4]}", *a[6:], prose(15), a[5]]]
    links = retold.link_editions(a, b, preset="meaning", model=Bilingual())
    expected = [
        (0, 0),
        (1, 1),
        (2, 2),
        (3, 3),
        (4, 3),
        (5, 11),
        *((n, n - 2) for n in range(6, 12)),
    ]
    assert sorted((int(x.a), int(x.b)) for x in links if x.a and x.b) == expected


def test_the_page_pairs_the_sentences(browser, tmp_path):
    result = retold.compare(TRANSLATION, TEXTS["source 1"], preset="meaning", model=Bilingual())
    assert result.containment_a == 1
    result.write(tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#pair .status")).to_contain_text("alike in meaning")
    page.locator(".sentence").nth(1).hover()
    expect(page.locator(".is-pointed-at").last).to_have_text(" ".join(TAKEN[1:3]))
    expect(page.locator(".text .changed")).to_have_count(0)
    page.close()


class Broken:
    def encode(self, texts):
        return [[1.0, 2.0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "default"}, "model applies only to preset='meaning'"),
        ({"model": 3}, "an object with encode"),
        ({"model": Broken()}, "a vector of finite numbers for each"),
        ({"unit": "char"}, "matches words"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(retold.SettingsError, match=message):
        aligned(TEXTS, **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("retold.meaning.loading.has_extra", lambda: False)
    with pytest.raises(retold.RetoldError, match=r"pip install 'retold\[meaning\]'"):
        retold.align(TEXTS, preset="meaning")


@pytest.mark.outer
def test_other_presets_import_no_torch():
    code = "import retold, sys; retold.align(['a b'] * 2, preset='paraphrase'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "retold.passages.pipeline" in loaded
    assert not {"torch", "transformers", "huggingface_hub"} & set(loaded)
