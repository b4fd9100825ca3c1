"""Just enough of CSS to tell whether a reader can see an element's text."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_COLOURS = {"white": "ffffff", "black": "000000", "red": "ff0000", "blue": "0000ff"}
_STYLE_SHEET = re.compile(r"<style[^<>]*>([^<]*(?:<!--[^<]*)?)", re.IGNORECASE)
_TRANSPARENT = re.compile(r"transparent|rgba\([^()]*,\s*0(\.0*)?\s*\)")
_LENGTH = re.compile(r"([\d.]+)\s*(px|pt|r?em|%)?")
_LEAST_READABLE = {"px": 2.5, "pt": 2, "em": 0.15, "rem": 0.15, "%": 15, None: 0.01}
_LEAST_CONTRAST = 12

Colour = tuple[int, ...] | None
"""None if it is unknown, as for a picture."""


class Look(NamedTuple):
    """What an element hands down. One inside it can change any of these back."""

    colour: Colour = (0, 0, 0)
    background: Colour = (255, 255, 255)
    is_tiny: bool = False
    is_invisible: bool = False


def rules_in(markup: str) -> dict[str, str]:
    """By selector. Those for certain screens only, inside @media, are passed over."""
    rules: dict[str, str] = {}
    depth, selectors = 0, ""
    sheets = "".join(_STYLE_SHEET.findall(markup)).replace("<!--", "").lower()
    sheets = re.sub(r"(?s)/\*.*?(\*/|$)", "", sheets)
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", sheets):
        if brace == "{" and not depth:
            selectors = text
        elif brace == "}" and depth == 1 and "@" not in selectors:
            for selector in map(str.strip, selectors.split(",")[:20]):
                rules[selector] = f"{rules.get(selector, '')};{text}"[-1000:]
        depth = max(depth + (brace == "{") - (brace == "}"), 0)
    return rules


def page_look(rules: Mapping[str, str]) -> Look:
    """Only simple selectors are followed. If another sets a background, any text might be on it."""
    unfollowed = (rule for key, rule in rules.items() if not re.fullmatch(r"\w*([.#][\w-]+)?", key))
    return Look(background=None) if any("background" in rule for rule in unfollowed) else Look()


def declarations(tag: str, given: Mapping[str, str], rules: Mapping[str, str]) -> str:
    """An element's attributes and the rules for it, as CSS: the weakest first."""
    parts = ["display:none"] * ("hidden" in given)
    parts += [f"color:{given[name]}" for name in ("color", "text") if name in given]
    parts += [f"background:{given['bgcolor']}"] if given.get("bgcolor") else []
    parts += ["background:url"] if given.get("background") else []
    if rules:
        given = {name: value.lower() for name, value in given.items()}
        own = [f".{name}" for name in given.get("class", "").split()] + [f"#{given.get('id')}"]
        parts += [rules[key] for key in (tag, *own, *(tag + each for each in own)) if key in rules]
    return ";".join([*parts, given.get("style", "")]).lower()


@lru_cache(4096)
def restyled(look: Look, declarations: str) -> Look | None:
    """None if nothing inside the element can be seen."""
    pairs = (part.partition(":") for part in declarations.replace("!important", "").split(";"))
    style = {name.strip(): value.strip() for name, _, value in pairs}
    is_flat = any(_is_tiny(style.get(n)) for n in ("height", "max-height", "width", "max-width"))
    if (
        style.get("display") == "none"
        or _is_tiny(style.get("opacity"))
        or (is_flat and style.get("overflow") == "hidden")
        or any(re.match(r"-\d{4}", style.get(n, "")) for n in ("left", "top", "text-indent"))
    ):
        return None
    backgrounds = [
        style.get(n, "none") for n in ("background-image", "background-color", "background")
    ]
    background = next((b for b in backgrounds if b not in ("none", "transparent", "inherit")), None)
    size, visibility = style.get("font-size"), style.get("visibility")
    return Look(
        _colour(style["color"]) if "color" in style else look.colour,
        _colour(background) if background else look.background,
        _is_tiny(size) if size else look.is_tiny,
        visibility != "visible"
        if visibility
        else look.is_invisible or bool(_TRANSPARENT.fullmatch(style.get("color", ""))),
    )


def _is_tiny(length: str | None) -> bool:
    found = _LENGTH.fullmatch(length or "")
    return bool(
        found and found[1].count(".") < 2 and float(f"0{found[1]}") < _LEAST_READABLE[found[2]]
    )


def _colour(text: str) -> Colour:
    digits = _COLOURS.get(text, text.removeprefix("#"))
    if re.fullmatch(r"[0-9a-f]{3}|[0-9a-f]{6}", digits):
        return tuple(bytes.fromhex(digits if len(digits) == 6 else re.sub("(.)", r"\1\1", digits)))
    found = re.fullmatch(r"rgb\(\s*(\d{1,3})[ ,]+(\d{1,3})[ ,]+(\d{1,3})\s*\)", text)
    return tuple(map(int, found.groups())) if found else None


@lru_cache(4096)
def blends_in(look: Look) -> bool:
    if not (look.colour and look.background):
        return False
    return all(
        abs(x - y) < _LEAST_CONTRAST for x, y in zip(look.colour, look.background, strict=True)
    )
