"""Writes superscript and subscript numbers as Unicode characters, so that 10² is not 102."""

import re

_ELEMENT = re.compile(r"<(su[pb])(?:\s[^<>]*)?>([-+−\d]+)</\1>", re.IGNORECASE)
_PLAIN = "0123456789+-−"
_RAISED, _LOWERED = (str.maketrans(_PLAIN, row) for row in ("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "₀₁₂₃₄₅₆₇₈₉₊₋₋"))


def as_super_or_subscript(text: str, is_raised: bool) -> str:
    """Return a number in superscript or subscript characters, and any other text unchanged.

    The "th" of 19th is the same word whether or not it is raised.
    """
    return text if text.strip(_PLAIN + " ") else text.translate(_RAISED if is_raised else _LOWERED)


def with_unicode_superscripts(markup: str) -> str:
    """Replace each `sup` or `sub` element that holds only a number by such characters."""
    return _ELEMENT.sub(
        lambda found: as_super_or_subscript(found[2], found[1].lower() == "sup"), markup
    )
