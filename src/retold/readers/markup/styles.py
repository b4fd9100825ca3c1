"""Just enough of CSS to tell whether a reader can see an element's text."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2

from retold.readers.markup.colours import (
    BLACK,
    TRANSPARENT,
    UNKNOWN,
    WHITE,
    Colour,
    attribute_as_css,
    blends_in,
    colour_of,
    painted,
)

LONGEST_CSS = 200_000
_MAX_TOKENS, _MAX_VARIABLES = 20, 200
_SIZES = ("height", "max-height", "width", "max-width")
_OFFSETS = ("left", "top", "text-indent", "margin-left", "margin-top")
_PROPERTIES = {
    *("display", "visibility", "opacity", "overflow", "font-size", "font", *_SIZES, *_OFFSETS),
    *("color", "-webkit-text-fill-color", "background", "background-color", "background-image"),
}
# tinycss2 is plain Python, and most styles set nothing that matters here.
_MAY_MATTER = re.compile(
    r"\\|--|color|background|none|visib|opac|overflow|font(?!-[fw])|-\d|[0-3]p"
)
_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_OF_FONT_SIZE = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
# In pixels: the default font size, the smallest size that shows anything, and the offset that moves
# an element out of view.
_DEFAULT_SIZE, _MIN_VISIBLE_SIZE, _OFF_SCREEN = 16, 2.5, -999
_LINK_BLUE = Colour((0, 0, 238))
_STYLING_ATTRIBUTES = {"href", "hidden", "size", "background", "color", "text", "link", "bgcolor"}
_INHERITING = ("inherit", "unset", "currentcolor")


class Variable(NamedTuple):
    name: str
    fallback: "Value"


class Length(NamedTuple):
    number: float
    unit: str


Value = tuple[str | Colour | Length | Variable, ...]
"""A property's value as a list of parts. A str is a keyword; any picture is the keyword `url`."""


class Declaration(NamedTuple):
    name: str
    value: Value
    is_important: bool


class ComputedStyle(NamedTuple):
    """The computed style of an element, as far as its children inherit or depend on it."""

    colour: Colour = BLACK
    fill: Colour | None = None
    """`-webkit-text-fill-color`, which overrides `colour`."""
    background: Colour = WHITE
    opacity: float = 1
    font_size: float = _DEFAULT_SIZE
    is_invisible: bool = False
    link_colour: Colour = _LINK_BLUE
    variables: tuple[tuple[str, Value], ...] = ()

    @property
    def hides_text(self) -> bool:
        is_transparent = (self.fill or self.colour).alpha == 0
        return self.is_invisible or self.font_size < _MIN_VISIBLE_SIZE or is_transparent

    @property
    def blends_in(self) -> bool:
        text_colour = self.fill or self.colour
        return blends_in(Colour(text_colour.rgb, text_colour.alpha * self.opacity), self.background)


def declarations_in(css: str | list[Any]) -> tuple[Declaration, ...]:
    """Parse the declarations that affect visibility. An invalid colour is ignored, as
    by browsers.
    """
    found = list[Declaration]()
    for node in tinycss2.parse_blocks_contents(css, skip_comments=True, skip_whitespace=True):
        if node.type == "declaration" and (node.lower_name in _PROPERTIES or node.name[:2] == "--"):
            name, value = node.lower_name, _value(node.value, "color" in node.lower_name)
            if value and (not name.endswith("color") or name[:2] == "--" or _is_colour(value)):
                found.append(Declaration(name, value, node.important))
    return tuple(found)


@lru_cache(4096)
def inline_style(css: str) -> tuple[Declaration, ...]:
    return declarations_in(css[:LONGEST_CSS]) if _MAY_MATTER.search(css.lower()) else ()


def attribute_style(name: str, attributes: Mapping[str, str]) -> tuple[Declaration, ...]:
    """Translate attributes such as `bgcolor` and `hidden` to declarations, which any rule
    overrides.

    The made-up colour `-link` stands for the page's link colour, which is kept in the variable
    `--link`.
    """
    if _STYLING_ATTRIBUTES.isdisjoint(attributes):
        return ()
    parts = ["color:-link"] * (name == "a" and "href" in attributes)
    parts += ["display:none"] * ("hidden" in attributes) + ["font-size:medium"] * (
        "size" in attributes
    )
    parts += ["background-image:url(x)"] * bool(attributes.get("background"))
    for attribute, css_name in (
        ("color" if name == "font" else "text" if name == "body" else "", "color"),
        ("link" if name == "body" else "", "--link"),
        ("bgcolor", "background-color"),
    ):
        parts += (
            [f"{css_name}:{attribute_as_css(attributes[attribute])}"]
            if attribute in attributes
            else []
        )
    return inline_style(";".join(parts))


@lru_cache(4096)
def computed_style(
    parent: ComputedStyle, declarations: tuple[Declaration, ...]
) -> ComputedStyle | None:
    """Return an element's computed style, or None if nothing inside it can be seen.

    `declarations` are the element's own, weakest first.
    """
    ordered = sorted(declarations, key=lambda each: each.is_important)
    variables = dict(parent.variables)
    for each in ordered:
        if each.name[:2] == "--" and len(variables) < _MAX_VARIABLES:
            variables[each.name] = _resolved(each.value, variables)
    style = {
        name: value
        for each in ordered
        for name, value in _longhands(each.name, _resolved(each.value, variables))
    }

    def pixels(name: str, default: float) -> float:
        return _pixels(style[name], parent.font_size, default) if name in style else default

    opacity = style.get("opacity")
    opacity_factor = (
        opacity.number / (100 if opacity.unit else 1) if isinstance(opacity, Length) else 1
    )
    is_collapsed = any(pixels(name, _DEFAULT_SIZE) < _MIN_VISIBLE_SIZE for name in _SIZES)
    if (
        style.get("display") == "none"
        or opacity_factor < 0.01
        or (is_collapsed and style.get("overflow") in ("hidden", "clip"))
        or any(pixels(name, 0) <= _OFF_SCREEN for name in _OFFSETS)
    ):
        return None
    link = next(iter(variables.get("--link", ())), None)
    link = link if isinstance(link, Colour) else parent.link_colour
    declared_colour, fill = style.get("color"), style.get("-webkit-text-fill-color")
    colour = {"-link": link, "initial": BLACK}.get(str(declared_colour), parent.colour)
    colour = declared_colour if isinstance(declared_colour, Colour) else colour
    declared_background = style.get("background-color")
    declared_background = (
        declared_background
        if isinstance(declared_background, Colour)
        else colour
        if declared_background == "currentcolor"
        else None
    )
    picture = style.get("background-image")
    background = painted(declared_background or TRANSPARENT, parent.background)
    if picture == "url" or isinstance(picture, Colour):
        background = painted(picture, background) if isinstance(picture, Colour) else UNKNOWN
        # Lettering in a gradient is transparent, with the background clipped to it.
        fill = UNKNOWN if fill == TRANSPARENT else fill
    visibility = style.get("visibility", "inherit")
    size = style.get("font-size", "inherit")
    return ComputedStyle(
        colour,
        fill if isinstance(fill, Colour) else parent.fill,
        background,
        parent.opacity * min(opacity_factor, 1),
        parent.font_size if size in _INHERITING else min(pixels("font-size", _DEFAULT_SIZE), 999),
        parent.is_invisible if visibility in _INHERITING else visibility in ("hidden", "collapse"),
        link,
        tuple(variables.items()),
    )


def is_tiny_picture(attributes: Mapping[str, str], declarations: tuple[Declaration, ...]) -> bool:
    """Return whether a picture is too small to show anything, like a spacer or tracking pixel."""
    sizes = [each.value[0] for each in declarations if each.name in _SIZES]
    return any(
        _pixels(size, _DEFAULT_SIZE, _DEFAULT_SIZE) < _MIN_VISIBLE_SIZE for size in sizes
    ) or any(
        re.fullmatch(r"\s*[0-2](px)?\s*", attributes.get(name, "")) for name in ("width", "height")
    )


def _value(tokens: list[Any], is_colour: bool = False) -> Value:
    """Convert CSS tokens to a `Value`."""
    parts = list[str | Colour | Length | Variable]()
    tokens = [token for token in tokens if token.type not in ("whitespace", "comment")]
    for token in tokens[:_MAX_TOKENS]:
        # Mail programs, like browsers in their quirks mode, let a colour go without its #.
        if is_colour and token.type in ("ident", "number", "dimension") and not colour_of(token):
            digits = getattr(token, "representation", token.value) + getattr(token, "unit", "")
            if re.fullmatch(r"(?i)[0-9a-f]{3}|[0-9a-f]{6}", digits):
                token = f"#{digits}"
        if colour := colour_of(token):
            parts.append(colour)
        elif token.type in ("number", "dimension", "percentage"):
            unit = "%" if token.type == "percentage" else getattr(token, "lower_unit", "")
            parts.append(Length(min(max(token.value, -1e9), 1e9), unit))
        elif token.type == "function" and token.lower_name == "var":
            name, *fallback = _value(token.arguments) or ("",)
            parts.append(Variable(str(name), tuple(fallback[1:])))
        elif token.type == "function" and token.lower_name.endswith("gradient"):
            # A gradient of one colour is that colour, passed as the fallback of a nameless
            # variable. Any other gradient counts as a picture.
            stops = {
                part for part in _value(token.arguments) if isinstance(part, Colour | Variable)
            }
            parts.append(Variable("", tuple(stops)) if len(stops) == 1 else "url")
        elif token.type == "url" or getattr(token, "lower_name", "") in ("url", "image-set"):
            parts.append("url")
        else:
            parts.append(str(getattr(token, "value", "?")).lower())
    return tuple(parts)


def _is_colour(value: Value) -> bool:
    keywords = (*_INHERITING, "initial", "-link")
    return len(value) == 1 and (isinstance(value[0], Colour | Variable) or value[0] in keywords)


def _resolved(value: Value, variables: Mapping[str, Value]) -> Value:
    """Replace each variable in a value by its own value, or by its fallback."""
    parts = (
        variables.get(item.name) or _resolved(item.fallback, variables)
        if isinstance(item, Variable)
        else (item,)
        for item in value
    )
    return tuple(item for part in parts for item in part)[:_MAX_TOKENS]


def _longhands(name: str, value: Value) -> Iterator[tuple[str, object]]:
    """Expand the shorthands `background` and `font` into the properties that matter here."""
    if name == "background":
        colours = [part for part in value if isinstance(part, Colour) or part == "currentcolor"]
        yield "background-color", colours[0] if colours else TRANSPARENT
        yield "background-image", "url" if "url" in value else "none"
    elif name == "font":
        # The size is the first length that has a unit or is 0. A bare number is the weight, and the
        # line height comes after the size.
        lengths = (part for part in value if isinstance(part, Length))
        sizes = [length for length in lengths if length.unit or not length.number]
        yield "font-size", sizes[0] if sizes else "inherit" if "inherit" in value else "medium"
    elif value:
        yield name, value[0]


def _pixels(length: object, font_size: float, default: float) -> float:
    if not isinstance(length, Length):
        return default
    if length.unit in _OF_FONT_SIZE:
        return length.number * _OF_FONT_SIZE[length.unit] * font_size
    return length.number * _PIXELS.get(length.unit, _DEFAULT_SIZE if length.unit else 1)
