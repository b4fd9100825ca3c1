"""Parses colours as CSS and HTML attributes write them, and tells whether text stands out."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from tinycss2.color4 import parse_color

MIN_CONTRAST = 20
"""Text is visible if it differs from its background by this much, of 255, in red, green or blue."""


class Colour(NamedTuple):
    rgb: tuple[float, ...] | None
    """Red, green and blue from 0 to 255. None if they are unknown, as for a picture."""
    alpha: float = 1


BLACK, WHITE, UNKNOWN = Colour((0, 0, 0)), Colour((255, 255, 255)), Colour(None)
TRANSPARENT = Colour((0, 0, 0), 0)


def colour_of(token: Any) -> Colour | None:
    """Return the colour that a CSS token stands for, or None if it is not a colour."""
    # tinycss2 raises on a few malformed functions, such as `color()`.
    with suppress(ValueError, TypeError, AttributeError, ArithmeticError):
        if (found := parse_color(token)) is None or isinstance(found, str):
            return None
        if found.space in ("srgb", "hsl", "hwb"):
            channels = found.to("srgb").coordinates
            return Colour(tuple(255 * min(max(level, 0), 1) for level in channels), found.alpha)
        # Of the other colour spaces, only greys are worked out. Any other colour is unknown.
        lightness, *others = found.to(found.space).coordinates
        if found.space in ("lab", "lch", "oklab", "oklch") and not others[0]:
            is_grey = found.space.endswith("ch") or not others[1]
            level = min(max(lightness if found.space.startswith("ok") else lightness / 100, 0), 1)
            return Colour((255 * level,) * 3 if is_grey else None, found.alpha)
        return Colour(None, found.alpha)
    return None


@lru_cache(4096)
def attribute_as_css(value: str) -> str:
    """Convert the value of an attribute such as `bgcolor` to a CSS colour.

    This follows the HTML standard's "rules for parsing a legacy colour value", by which almost any
    text is a colour.
    """
    value = value.strip().lower()[:128]
    if not value or value == "transparent":
        return "invalid"
    if re.fullmatch(r"#[0-9a-f]{3}", value) or (value.isalpha() and colour_of(value)):
        return value
    digits = re.sub(r"[^0-9a-f]", "0", value.removeprefix("#")) or "0"
    length = -(-len(digits) // 3)
    parts = [digits.ljust(3 * length, "0")[n * length : (n + 1) * length][-8:] for n in range(3)]
    while len(parts[0]) > 2 and all(part[0] == "0" for part in parts):
        parts = [part[1:] for part in parts]
    return "#" + "".join(part[:2].zfill(2) for part in parts)


def painted(top: Colour, background: Colour) -> Colour:
    """Return the opaque colour that results from painting `top` over an opaque `background`."""
    if top.alpha in (0, 1):
        return top if top.alpha else background
    if top.rgb is None or background.rgb is None:
        return UNKNOWN
    pairs = zip(top.rgb, background.rgb, strict=True)
    return Colour(tuple(top.alpha * x + (1 - top.alpha) * y for x, y in pairs))


def blends_in(text_colour: Colour, background: Colour) -> bool:
    """Return whether text is too close in colour to its background to be read."""
    if text_colour.rgb is None or background.rgb is None:
        return 255 * text_colour.alpha < MIN_CONTRAST
    pairs = zip(text_colour.rgb, background.rgb, strict=True)
    return all(text_colour.alpha * abs(x - y) < MIN_CONTRAST for x, y in pairs)
