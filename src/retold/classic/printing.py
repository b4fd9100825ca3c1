"""Formats results as the ShingleCloud library's commands do, with Java's number format."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal

from retold.classic.clouds import ShingleCloud
from retold.classic.tiles import Tiling
from retold.model.problems import Message, Option

_RULE = "---------------- Results ----------------"


def cloud_outputs(cloud: ShingleCloud) -> dict[str, Callable[[], object]]:
    return {
        "shinglecloud": lambda: "".join(f"{marker}, " for marker in cloud.markers),
        "containmentneedle": lambda: cloud.containment_needle,
        "containmenthaystack": lambda: cloud.containment_haystack,
        "jaccardshingle": lambda: cloud.jaccard_shingles,
        "jaccardtoken": lambda: cloud.jaccard_tokens,
        "matchedtokens": lambda: cloud.matched_tokens,
        "matchedshingles": lambda: cloud.matched_shingles,
        "tokensinneedle": lambda: cloud.needle_tokens,
        "tokensinhaystack": lambda: cloud.haystack_tokens,
        "shinglesinneedle": lambda: cloud.needle_shingles,
        "shinglesinhaystack": lambda: cloud.haystack_shingles,
    }


def chosen(outputs: Mapping[str, Callable[[], object]], names: str) -> Iterator[str]:
    """Yields the value of each output in the comma-separated `names`, and warns of unknown ones."""
    for name in map(str.strip, names.split(",")):
        if name in outputs:
            yield as_java_prints(outputs[name]())
        else:
            logging.getLogger("retold").warning(
                "There is no output %r; see %s.", name, Message(Option("help"))
            )


def cloud_report(cloud: ShingleCloud) -> Iterator[str]:
    yield _RULE
    yield _line("Tokens in haystack", cloud.haystack_tokens)
    yield _line("Tokens in needle", cloud.needle_tokens)
    yield _line("Number of matches", len(cloud.matches))
    yield _line("Number of matching shingles", cloud.matched_shingles)
    yield _line("Number of matching tokens", cloud.matched_tokens)
    yield from _containments(cloud.containment_needle, cloud.containment_haystack)
    for number, match in enumerate(cloud, start=1):
        yield f"\nMatch {number}"
        yield _line("Matches rating", match.rating)
        yield from _containments(match.containment_needle, match.containment_haystack)
        yield _line("Matched text", match.text)


def tiling_report(tiling: Tiling) -> Iterator[str]:
    yield _RULE
    yield _line("Number of tiles", len(tiling.tiles))
    yield from _containments(tiling.containment_needle, tiling.containment_haystack)
    for number, tile in enumerate(tiling, start=1):
        yield f"\nTile {number}"
        yield _line("Tile length", tile.length)
        yield _line("Matched text", tile.text)


def as_java_prints(value: object) -> str:
    """Formats a float as Java's `Double.toString` does, such as 5.0E-4."""
    if not isinstance(value, float) or value == 0 or 0.001 <= value < 1e7:
        return str(value)
    if math.isnan(value):
        return "NaN"
    digits, exponent = f"{Decimal(repr(value)).normalize():E}".split("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def _containments(needle: float, haystack: float) -> list[str]:
    return [_line("Containment in Needle", needle), _line("Containment in Haystack", haystack)]


def _line(label: str, value: object) -> str:
    return f"{label}: {as_java_prints(value)}"
