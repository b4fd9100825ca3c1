"""Raised and lowered numbers keep their place as characters, since 10² is not 102."""

import re

_ELEMENT = re.compile(r"<(su[pb])(?:\s[^<>]*)?>([-+−\d]+)</\1>", re.IGNORECASE)
_PLAIN = "0123456789+-−"
_RAISED, _LOWERED = (str.maketrans(_PLAIN, row) for row in ("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "₀₁₂₃₄₅₆₇₈₉₊₋₋"))


def shifted(text: str, is_raised: bool) -> str:
    """Only a number changes: the "th" of 19th is no other word for being raised."""
    return text if text.strip(_PLAIN + " ") else text.translate(_RAISED if is_raised else _LOWERED)


def shifted_in_html(markup: str) -> str:
    return _ELEMENT.sub(lambda found: shifted(found[2], found[1].lower() == "sup"), markup)
