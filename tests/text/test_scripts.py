"""Look-alike letters, variant letters, and scripts that are written without spaces."""

import random
import re
import textwrap
import unicodedata

import pytest

import retold
from retold.text import lookalikes, unspaced
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import tokenise

TO_CYRILLIC = str.maketrans("aeopc", "аеорс")
ENGLISH = (
    "A cape is a piece of land that reaches into a sea, and a ship that comes to a cape can keep "
    "a pace that pleases each person on board, except perhaps a cook who copes with a poor stove."
)
RUSSIAN = (
    "А оса села на сор у окна, и вот он смотрел, как она ползёт по стеклу, а сосед его спал на "
    "старом диване и ничего не слышал до самого вечера."
)
GREEK = "ΤΟ ΝΕΟ ΒΙΒΛΙΟ έχει ο καθένας μας, και το διαβάζει κάθε μέρα με μεγάλη προσοχή στο σπίτι."
THAI = (
    "เมื่อวานนี้ฝนตกหนักมากจนถนนหลายสายในเมืองมีน้ำท่วม ชาวบ้านต้องย้ายข้าวของขึ้นไปไว้บนชั้นสอง "
    "และโรงเรียนประกาศหยุดเรียนเป็นเวลาสามวันเพื่อความปลอดภัยของนักเรียนทุกคน"
)
KANA = (
    "むかしむかしあるところにおじいさんとおばあさんがすんでいました。おじいさんはやまへしばかりに、"
    "おばあさんはかわへせんたくにいきました。コンピューターもインターネットもないころのはなしです。"
)


def keys(text, **settings):
    tokens = tokenise(["decoy", text], WordRules(TextSettings(**settings)))
    return [tokens.vocabulary.keys[word] for word in tokens.words[1:]]


def swapped(text, table, rate, seed=0):
    rng = random.Random(seed)
    return "".join(c.translate(table) if rng.random() < rate else c for c in text)


@pytest.mark.parametrize("rate", [0.2, 0.5, 1])
def test_swapped_letters_are_read_as_the_script_around_them(rate):
    assert keys(swapped(ENGLISH, TO_CYRILLIC, rate)) == keys(ENGLISH)
    assert keys(swapped(RUSSIAN, str.maketrans("аеорс", "aeopc"), rate)) == keys(RUSSIAN)
    assert keys(swapped(ENGLISH.upper(), str.maketrans("AEOPT", "ΑΕΟΡΤ"), rate)) == keys(ENGLISH)


@pytest.mark.parametrize("text", [RUSSIAN, RUSSIAN.upper(), GREEK, "TNFα and hν", "он о Windows"])
def test_real_russian_and_greek_stay_as_they_are(text):
    plain = re.findall(r"\w+", text.casefold())
    assert keys(text) == plain
    assert lookalikes.disguised_words(text) == 0
    assert keys(f"{swapped(ENGLISH, TO_CYRILLIC, 1)} Далее: {text}")[-len(plain) :] == plain


@pytest.mark.parametrize("text", ["With NF-κB and Aβ in mice", "Он послал SMSку в Wordе другу"])
def test_honest_words_of_two_scripts_are_not_called_disguised(text):
    assert lookalikes.disguised_words(text) == 0


def test_words_as_written_keep_their_swapped_letters():
    assert keys("pаper", normalize="none") == ["pаper"]


def test_restoring_agrees_with_plain_python():
    scripts = {
        "a": {0, 1},
        "а": {0, 1},
        "o": {0, 1, 2},
        "ο": {0, 1, 2},
        "f": {0},
        "ж": {1},
        "λ": {2},
    }
    written = dict(zip("aofажολ", [0, 0, 0, 1, 1, 2, 2], strict=True))
    twins = [str.maketrans("аο", "ao"), str.maketrans("aoο", "аоо"), str.maketrans("o", "ο")]

    def oracle(text):
        words = text.split(" ")
        fits = [set.intersection(*(scripts[c] for c in word)) for word in words]
        mixed = [n for n, w in enumerate(words) if fits[n] and len({written[c] for c in w}) > 1]
        certain = [n for n in range(len(words)) if len(fits[n]) == 1]
        for n, word in enumerate(words):
            around = [m for m in certain if m <= n][-1:] + [m for m in certain if m >= n][:1]
            agreed = fits[n].intersection(*(fits[m] for m in around))
            agreed = agreed or (fits[n] if n in mixed else set())
            is_near = any(abs(n - m) <= 40 for m in mixed)
            yield word.translate(twins[min(agreed)]) if agreed and is_near else word

    rng = random.Random(1)
    for _ in range(300):
        longest = [rng.choice([1] * 50 + [3]) for _ in range(rng.randrange(1, 150))]
        text = " ".join("".join(rng.choices(list(scripts), k=k)) for k in longest)
        assert keys(text) == list(oracle(text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("کتاب یکی از بهترین دوستان ماست ۱۴۰۲", "كتاب يكي از بهترين دوستان ماســت ١٤٠٢"),
        ("İSTANBUL'DA ILIK BİR KIŞ GÜNÜ", "istanbul'da ılık bir kış günü"),
        (KANA, unicodedata.normalize("NFD", KANA)),
        ("ｺﾝﾋﾟｭｰﾀｰｼｽﾃﾑ", "コンピューターシステム"),
        (THAI, THAI.replace(" ", "\n").replace("น้", "\nน้")),
        (THAI, THAI.replace("ง", "ง\u200b")),
        (KANA, "\r\n".join(textwrap.wrap(KANA, 7))),
    ],
)
def test_one_text_typed_in_two_ways_has_the_same_words(one, other):
    assert keys(one) == keys(other)


@pytest.mark.parametrize(
    "word", ["กรุงเทพมหานคร", "มหาวิทยาลัย", "ありがとうございます", "コミュニケーション"]
)
def test_one_word_of_thai_or_kana_is_no_passage(word):
    assert len(keys(word)) <= 3
    assert len(retold.align([f"first {word} text", f"another {word} one"])) == 0


@pytest.mark.parametrize(("text", "words"), [(THAI, 38), (KANA, 34)])
def test_thai_and_kana_have_about_a_token_for_each_word(text, words):
    assert 0.6 * words < len(keys(text)) < 1.3 * words
    [passage] = retold.align([f"1 {text} 2", f"3 {text} 4"])
    assert passage.a_text == text.rstrip("。")


def test_joining_agrees_with_plain_python():
    def oracle(text):
        tokens, script, last = [], None, ""
        for letter in re.finditer("[เงขはあゃ字]ี*|[.x]", text):
            letter_script = (
                "thai" if letter[0][0] in "เงข" else "kana" if letter[0][0] in "はあゃ" else None
            )
            closes, closed = (bool(set(each) & set("งีは")) for each in (letter[0], last))
            goes_on = letter_script == script and letter[0][0] != "เ" and (closes or not closed)
            if letter_script and script and (goes_on or letter[0][0] == "ゃ"):
                tokens[-1] += letter[0]
            else:
                tokens.append(letter[0])
                script = letter_script
            last = letter[0]
        return [token for token in tokens if token != "."]

    rng = random.Random(2)
    pieces = ["เ", "ง", "ข", "ขี", "は", "あ", "ゃ", "字", " ", "\n", ".", " x "]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randrange(30)))
        assert keys(text) == oracle(text)
    assert not unspaced.is_unspaced("字")


def test_signatures_keep_the_values_that_users_stored():
    texts = [THAI, KANA, "pаper İstanbul ılık کتاب یکی vi\u3164agra 3x+7 👍"]
    stored = [[42967023, 87740633], [225695089, 2873188], [1071715210, 990807502]]
    assert retold.minhash(texts, permutations=2).tolist() == stored
