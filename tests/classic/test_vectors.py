"""The answers recorded from ShingleCloud 0.51, from the texts and from their ready tokens."""

import json
import math

import pytest

import retold


@pytest.fixture(scope="module")
def cases(data):
    files = {name: data("vectors") / f"{name}.jsonl" for name in ("shinglecloud", "gst")}
    return {
        name: list(map(json.loads, file.read_text().splitlines())) for name, file in files.items()
    }


def check(found, expected, skip=()):
    for name, value in expected.items():
        if name.endswith("_keys") or name in skip:
            continue
        got = getattr(found, name)
        if isinstance(value, list):
            assert len(got) == len(value)
            for item, wanted in zip(got, value, strict=True):
                check(item, wanted, skip)
        elif name == "text":
            assert "".join(got.split()) == "".join(value.split())
        elif value is None:
            assert math.isnan(got)
        else:
            assert got == pytest.approx(value, abs=1e-12), name


@pytest.mark.parametrize("number", range(150))
def test_shingle_cloud(cases, number):
    case = cases["shinglecloud"][number]
    options, expected = {**case["options"], "adjust_magic": False}, case["expected"]
    check(retold.shingle_cloud(case["haystack"], case["needle"], **options), expected)
    if options["preprocess"] != "none":
        options["magic_words"] = [word.lower() for word in options["magic_words"]]
    if options["preprocess"] == "eebo":
        options["magic_words"] = [word.replace("a", "") for word in options["magic_words"]]
    check(
        retold.shingle_cloud(expected["haystack_keys"], expected["needle_keys"], **options),
        expected,
    )


@pytest.mark.parametrize("number", range(150))
def test_tiling(cases, number):
    case = cases["gst"][number]
    options, expected, texts = (
        dict(case["options"]),
        case["expected"],
        (case["haystack"], case["needle"]),
    )
    highlighted = retold.highlight(*texts, **options, escape=False)
    delimiters = options.pop("open"), options.pop("close")
    check(retold.tile(*texts, **options), expected, skip=["highlight"])
    keys = expected["haystack_keys"], expected["needle_keys"]
    check(retold.tile(*keys, options["min_tile"]), expected, skip=["highlight", "text"])
    assert highlighted.replace(delimiters[0], "").replace(delimiters[1], "") == texts[0]
    if "highlight" in expected:
        assert "".join(highlighted.split()) == "".join(expected["highlight"].split())


def test_two_proteins(data, command):
    needle, haystack = (data("vectors") / f"{name}-human.txt" for name in ("lck", "vav"))
    flags = "--tokenizer=character --tilelength=3 --preprocess=none"
    flags += " --output=containmentneedle,containmenthaystack"
    for texts in [
        (f"--needle={needle}", f"--haystack={haystack}"),
        (f"--needledirect={needle.read_text()}", f"--haystackdirect={haystack.read_text()}"),
    ]:
        done = command("gst", *texts, *flags.split())
        assert done.stdout == "0.2854330708661417\n0.17159763313609466\n"
