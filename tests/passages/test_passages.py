"""What `align` finds, and where each passage starts and ends."""

import random
import re
from collections import Counter

import pytest
from prose import Prose, between

import retold

PRESETS = ["default", "paraphrase", "ocr"]


def texts_of(result):
    return [(passage.a_text, passage.b_text) for passage in result]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_copied_passage_has_exact_ends(prose, preset):
    passage = prose(60)
    documents = [f"{prose(99)} xxx {passage} xxx. {prose(99)}", f"{prose(80)} qq {passage} qq"]
    assert texts_of(retold.align(documents, preset=preset)) == [(passage, passage)]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_passage_may_start_or_end_its_file(prose, preset):
    passage = prose(40)
    (found,) = retold.align([f"{prose(200)} {passage}", f"{passage} {prose(200)}"], preset=preset)
    assert (found.a_text, found.b_start, found.b_text) == (passage, 0, passage)


@pytest.mark.parametrize("preset", PRESETS)
def test_unrelated_texts_share_nothing(prose, preset):
    assert not retold.align([prose(length) for length in (20_000, 20_000, 300, 30)], preset=preset)


def test_two_short_texts_need_no_corpus():
    quotation = "it is not good that the man should be alone"
    first = f"Whatever else may be true, {quotation}, or so my aunt believed."
    second = f"And God said, {quotation.capitalize()}; I will make him an help."
    (found,) = retold.align([first, second])
    assert (found.a_text, found.words, found.similarity) == (quotation, 10, 1.0)


def test_short_texts_that_share_only_small_words_do_not_match():
    first = "It was the end of the day and he went to the door of the house in the rain."
    second = "She said it was the best of the lot and went to the top of the hill in a hurry."
    assert not retold.align([first, second])


@pytest.mark.parametrize("min_words", [3, 5, 7, 12])
@pytest.mark.parametrize("seed", range(5))
def test_a_verbatim_run_of_min_words_is_enough_and_a_shorter_is_not(seed, min_words):
    prose = Prose(seed)
    exact, short = prose(min_words), prose(min_words - 1)
    documents = [between(x, exact, prose) + " " + between(x * 2, short, prose) for x in "ab"]
    found = texts_of(retold.align(documents, min_words=min_words))
    assert (exact, exact) in found
    assert (short, short) not in found


@pytest.mark.parametrize("inserted", [1, 8, 25])
def test_a_gap_is_bridged(prose, inserted):
    first, second = prose(25), prose(25)
    a, b = f"{first} {second}", f"{first} {prose(inserted)} {second}"
    assert texts_of(retold.align([between("a", a, prose), between("b", b, prose)])) == [(a, b)]


def test_distant_passages_stay_apart(prose):
    first, second = prose(30), prose(30)
    documents = [between(x, first, prose, 9, 30) + between(x, second, prose, 30, 9) for x in "ab"]
    assert texts_of(retold.align(documents)) == [(first, first), (second, second)]


@pytest.mark.parametrize("length", [5, 12, 18])
def test_reordered_clauses_stay_in_one_passage(prose, length):
    start, first, second, end = prose(15), prose(length), prose(length), prose(15)
    a, b = f"{start} {first} {second} {end}", f"{start} {second} {first} {end}"
    assert texts_of(retold.align([between("a", a, prose), between("b", b, prose)])) == [(a, b)]


@pytest.mark.parametrize("filler", [0, 10, 100])
def test_two_passages_in_swapped_order_are_two_passages(prose, filler):
    first, second = prose(40), prose(40)
    a = between("a", f"{first} x {prose(filler)} x {second}", prose)
    b = between("b", f"{second} y {prose(filler)} y {first}", prose)
    assert texts_of(retold.align([a, b])) == [(first, first), (second, second)]


def test_a_passage_quoted_twice_is_found_twice_in_one_family(prose):
    passage = prose(20)
    result = retold.align(
        [between("a", f"{passage} x {passage}", prose), between("b", passage, prose)]
    )
    assert texts_of(result) == [(passage, passage)] * 2
    assert {found.family for found in result} == {1}


def test_paraphrase_finds_a_heavily_reworded_passage(prose):
    passage = prose(120)
    reworded = prose.reworded(passage, 0.45)
    documents = [between("a", passage, prose), between("b", reworded, prose)]
    (found,) = retold.align(documents, preset="paraphrase")
    assert found.a_text in passage
    assert len(found.a_text) > 0.85 * len(passage)


def test_a_reworded_passage_grows_to_its_sentences_and_a_title_ends_none(prose):
    words = prose.words(120)
    reworded = [f"zz{n}" if n % 6 == 3 else word for n, word in enumerate(words)]
    sentences = [
        f"{name} met Dr. {name}son {' '.join(body)} {name}ly Mr. {name}ton {name}ed"
        for name, body in (("Ann", words), ("Bob", reworded))
    ]
    documents = [f"{prose(150)}. {each}. {prose(150).capitalize()}" for each in sentences]
    assert texts_of(retold.align(documents, preset="paraphrase")) == [tuple(sentences)]


@pytest.mark.parametrize("order", [1, -1])
def test_paraphrase_finds_a_summary_on_either_side(prose, order):
    phrases = [prose(9) for _ in range(8)]
    source = " ".join(f"{phrase} {prose(100)}" for phrase in phrases)
    summary = between("s", " and ".join(phrases), prose, 2000)
    (found,) = retold.align([summary, source][::order], preset="paraphrase")
    assert max(len(found.a_text), len(found.b_text)) > 0.7 * len(source)


def test_a_summary_hides_no_quotation_from_between_its_pieces(prose):
    phrases, quotation = [prose(12) for _ in range(8)], prose(30)
    gaps = [prose(150), f"{prose(80)} {quotation} {prose(80)}", *(prose(150) for _ in range(6))]
    source = " ".join(f"{phrase} {gap}" for phrase, gap in zip(phrases, gaps, strict=True))
    essay = f"{' and '.join(phrases)} {between('q', quotation, prose, 1000)}"
    found = retold.align([essay], against=[source], preset="paraphrase")
    assert [quotation in passage.a_text for passage in found] == [False, True]


def test_long_copies_from_an_enlarged_edition_are_no_summary(prose):
    kept = [prose(200) for _ in range(4)]
    enlarged = " ".join(f"{part} {prose(450)}" for part in kept)
    found = retold.align([" ".join(kept), enlarged], preset="paraphrase")
    assert [passage.words for passage in found] == pytest.approx([200] * 4, abs=5)


def test_ocr_sees_through_wrong_letters_and_split_or_joined_words(prose):
    passage = prose(300)
    documents = [between(x, prose.misread(passage, 0.1), prose) for x in "ab"]
    (found,) = retold.align(documents, preset="ocr")
    assert len(found.a_text) == pytest.approx(len(passage), rel=0.05)


def test_words_and_similarity_count_tokens_with_repeats(prose):
    passage = prose(80)
    (found,) = retold.align([passage, prose.reworded(passage, 0.1).upper()])
    a, b = (Counter(text.lower().split()) for text in (found.a_text, found.b_text))
    assert found.words == min(a.total(), b.total())
    assert found.similarity == 2 * (a & b).total() / (a.total() + b.total()) < 1


def test_offsets_count_code_points_after_emoji_dotted_i_and_crlf(prose):
    passage = f"İstanbul 👩‍👩‍👧 {prose(10)}\r\n{prose(10)} straße"
    documents = [f"😀😀 İİİ\r\n\r\nﬁ {passage}!", f"\ud800 \0𝒜 {passage} 🎉"]
    (found,) = retold.align(documents)
    assert documents[0][found.a_start : found.a_end] == found.a_text == passage
    assert documents[1][found.b_start : found.b_end] == found.b_text == passage


@pytest.mark.parametrize(
    "passage",
    [
        "בראשית ברא אלהים את השמים ואת הארץ והארץ היתה תהו ובהו",
        "ἐν ἀρχῇ ἦν ὁ λόγος καὶ ὁ λόγος ἦν πρὸς τὸν θεόν",
        "يولد جميع الناس أحرارا متساوين في الكرامة والحقوق",
        "सभी मनुष्यों को गौरव और अधिकारों के मामले में जन्मजात स्वतन्त्रता",
        "床前明月光，疑是地上霜",
        "吾輩は猫である。名前はまだ無い",
    ],
)
def test_other_scripts(passage):
    assert texts_of(retold.align([f"one {passage} two", f"x {passage}"])) == [(passage, passage)]


@pytest.mark.parametrize(("preset", "noise"), [("default", 0), ("default", 0.05), ("ocr", 0.03)])
def test_800_reprints_are_one_family_with_a_few_links_each(prose, preset, noise):
    paragraph = prose(70)
    spoil = prose.misread if preset == "ocr" else prose.reworded
    documents = [f"{prose(60)} {spoil(paragraph, noise)} {prose(60)}" for _ in range(800)]
    result = retold.align(documents, preset=preset)
    family = [found for found in result if found.words > 35]
    assert len({found.family for found in family}) == 1
    assert len({name for found in family for name in (found.a, found.b)}) == 800
    assert len(family) < 800 * 8
    assert not any(found.boilerplate for found in family)
    assert any("max_copies=" in note for note in result.notes)


def test_up_to_max_copies_every_pair_is_linked(prose):
    paragraph = prose(30)
    documents = [between(f"d{n}", paragraph, prose, 50, 50) for n in range(40)]
    assert len(retold.align(documents[:30])) == 30 * 29 // 2
    assert len(retold.align(documents, max_copies=40)) == 40 * 39 // 2


@pytest.mark.parametrize("preset", PRESETS)
def test_one_phrase_repeated_200_000_times(preset):
    text = "all work and no play " * 200_000
    (found,) = retold.align([text, text], preset=preset)
    assert found.words == 1_000_000


def test_a_refrain_between_ever_new_lines_does_not_go_quadratic(prose):
    refrain = prose(8)
    documents = [" ".join(f"{refrain} {prose(50)}" for _ in range(3000)) for _ in range(2)]
    result = retold.align(documents, within=True)
    assert len(result) < 10 * 6000
    assert len({(found.b, found.b_end // 300) for found in result}) > 5000


def test_repeats_inside_a_document_never_overlap_themselves():
    result = retold.align(["all work and no play " * 50_000], within=True)
    assert 0 < len(result) < 100
    assert all(found.a_end <= found.b_start for found in result)


@pytest.mark.parametrize("preset", PRESETS)
def test_threads_and_input_order_change_nothing(prose, preset):
    stock = [prose(prose.random.randint(8, 120)) for _ in range(12)]

    def document():
        borrowed = (prose.reworded(text, 0.1) for text in prose.random.sample(stock, 7))
        return " ".join(f"{text} {prose(prose.random.choice([5, 4000]))}" for text in borrowed)

    documents = {f"d{n}": document() for n in range(64)}
    shuffled = dict(random.Random(0).sample(list(documents.items()), len(documents)))
    expected = retold.align(documents, preset=preset, threads=1).to_arrow()
    assert len(expected) > 500
    assert retold.align(shuffled, preset=preset, threads=5).to_arrow().equals(expected)


def test_a_licence_is_boilerplate_but_a_shared_quotation_is_not(prose):
    licence, quotation = prose(50), prose(20)
    documents = [f"{licence} {between(f'd{n}', quotation, prose)}" for n in range(6)]
    labels = {(found.words > 35, found.boilerplate) for found in retold.align(documents)}
    assert labels == {(True, True), (False, False)}


def test_whole_reprints_are_not_boilerplate(prose):
    result = retold.align([prose(200)] * 10)
    assert [found.boilerplate for found in result] == [False] * 45


@pytest.mark.parametrize("seed", range(60))
def test_rows_are_well_formed_for_any_text_and_options(seed):
    rng = random.Random(seed)
    pieces = ["".join(rng.choices("ab İ字. \n-😀", k=rng.randrange(80))) for _ in range(5)]
    documents = ["".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(rng.randrange(5))]
    options = {
        "preset": rng.choice(PRESETS),
        "min_words": rng.choice([1, 3, 7]),
        "within": rng.random() < 0.5,
        "max_copies": rng.choice([2, 30]),
        "ngram": rng.choice([None, 1, 9]),
        "ignore": rng.choice([None, pieces[0]]),
    }
    for found in retold.align(documents, **options):
        assert documents[int(found.a)][found.a_start : found.a_end] == found.a_text
        assert documents[int(found.b)][found.b_start : found.b_end] == found.b_text
        assert re.fullmatch(r"\w(.*\w)?", found.a_text, re.DOTALL)
        assert found.words >= options["min_words"]
        assert int(found.a) < int(found.b) or (options["within"] and found.a_end <= found.b_start)
