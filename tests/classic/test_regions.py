import random
from itertools import pairwise

import pytest

import retold


def oracle(a, b, mismatches, least):
    """The main region, by following every start to its end."""
    a, b, stable = list(pairwise(a)), list(pairwise(b)), []
    for i, j in ((i, j) for i in range(len(a)) for j in range(len(b)) if a[i] == b[j]):
        last_a, last_b, contiguous, misses = i, j, 0, 0
        for place in range(i + 1, len(a)):
            ahead = b[last_b + 1 : last_b + 2 + mismatches]
            if a[place] in ahead:
                skipped = ahead.index(a[place])
                last_a, last_b = place, last_b + 1 + skipped
                contiguous, misses = (contiguous, misses) if skipped else (contiguous + 1, 0)
            elif (misses := misses + 1) > mismatches:
                break
        if contiguous >= (2 * least if misses > mismatches else least):
            stable.append((-contiguous, j - last_b, i, j, last_a + 2, last_b + 2))
    return stable and (min(stable)[2:], -min(stable)[0])


def test_the_main_region_is_the_best_of_all_starts():
    rng = random.Random(1)
    for _ in range(1000):
        letters = "abcdef"[: rng.randrange(1, 7)]
        a, b = (rng.choices(letters, k=rng.randrange(30)) for _ in range(2))
        mismatches, least = rng.randrange(4), rng.randrange(3)
        main = retold.regions(a, b, num_mismatches=mismatches, continuous_pairs=least).main
        found = main and ((main.a_start, main.b_start, main.a_end, main.b_end), main.contiguous)
        assert found == (oracle(a, b, mismatches, least) or None)


def test_the_letter_example():
    a = "A B D A C B E R W A S D Q W D R A D B C A B"
    b = "T Y A B D G C B E R Q A S D Q D R A D C A B H"
    (main,) = retold.regions(a, b)
    assert main == retold.Region(0, 22, 2, 22, 8, a, b[4:-2], (0, 43), (4, 43))


def test_two_web_pages(prose):
    song, chorus = f"don't {prose(40)}", f"chorus {prose(12)}"
    a = f"<p>{prose(30)} x</p><div title='{chorus}'>{song.replace(' ', '<br>')}</div>"
    a += f" x {prose(30)} y {chorus}"
    b = f"{chorus} z {prose(30)} z {song.replace(chr(39), '').replace(' ', ' &ndash; ')} z"
    main, other = retold.regions(a, b)
    assert main.a_text == song.replace(" ", "<br>")
    assert other.a_text == other.b_text == chorus


@pytest.mark.parametrize("phrase", ["a ", "a b c "])
def test_repetitive_text_is_rationed_and_still_finds_the_whole(phrase):
    text = phrase * (100_000 // len(phrase.split()))
    found = retold.regions(text, text)
    assert (found.main.a_text, found.main.b_start, found.rationed) == (text.strip(), 0, True)


def test_empty_texts():
    assert retold.regions("", "a b c") == retold.Intersection([], False)
    assert retold.regions("a", "a").main is None
