"""Implements `start_tags` and `omit_tags`, which mark the ranges of a text that are not compared.

A *tag* here is any string. One that starts with "<" is markup, and is applied to XML or HTML before
it is parsed.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated

import msgspec

from retold.model.option import OptionSpec

Tag = Annotated[str, msgspec.Meta(min_length=1)]

_BARE_ELEMENT = re.compile(r"<(/?[\w:.-]+)>")


class OmittedSpan(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    start: Tag
    end: Tag


StartTags = Annotated[
    tuple[Tag, ...],
    OptionSpec(
        "Ignore each text up to and including the first of these strings that it has.", flag=False
    ),
]
OmitTags = Annotated[
    tuple[OmittedSpan, ...],
    OptionSpec(
        "Ignore the text from each start string to its end string.",
        takes="Sequence[Mapping[str, str]]",
        flag=False,
    ),
]


def is_markup(tag: str) -> bool:
    return tag.startswith("<")


def blank_uncounted(text: str, start_tags: Sequence[str], omit_tags: Sequence[OmittedSpan]) -> str:
    """Return the text with its ignored ranges replaced by spaces, so that offsets do not change.

    If no start tag is found, all of the text is ignored. That is not so if a start tag is markup,
    since a reader may already have applied and removed it.
    """
    start = _start(text, start_tags, 0, required=not any(map(is_markup, start_tags)))
    pieces, done = [" " * start], start
    for first, stop in _omitted(text, start, omit_tags, 0):
        pieces += [text[done:first], " " * (stop - first)]
        done = stop
    return "".join([*pieces, text[done:]])


def split_at_uncounted(
    source: str, start_tags: Sequence[str], omit_tags: Sequence[OmittedSpan], flags: int = 0
) -> list[str]:
    """Split XML or HTML into pieces that are alternately kept and ignored.

    The first and last pieces are kept ones. Only tags that are markup apply. No ignored piece ends
    inside a tag.
    """
    markup = list(filter(is_markup, start_tags))
    start = _start(source, markup, flags, required=len(markup) == len(start_tags))
    omitted = _omitted(source, start, [span for span in omit_tags if is_markup(span.start)], flags)
    edges = [0]
    for first, stop in [(0, start), *omitted]:
        # If the range ends inside a tag, extend it to the end of that tag.
        if source.rfind("<", first, stop) > source.rfind(">", first, stop):
            stop = source.find(">", stop) + 1 or len(source)
        if stop > max(first, edges[-1]):
            edges += [max(first, edges[-1]), stop]
    return [source[first:stop] for first, stop in pairwise([*edges, len(source)])]


def _pattern(tag: str) -> str:
    """Return a regular expression for a tag. `<note>` also matches `<note n="1">`, not
    `<note/>`.
    """
    bare = _BARE_ELEMENT.fullmatch(tag)
    return rf"<{re.escape(bare[1])}(?:\s[^<>]*)?(?<!/)>" if bare else re.escape(tag)


def _start(text: str, tags: Sequence[str], flags: int, required: bool) -> int:
    """Return the offset after the earliest start tag.

    If none is found, return the end of the text if one is `required`, and otherwise 0.
    """
    if not tags:
        return 0
    found = re.search("|".join(map(_pattern, tags)), text, flags)
    return found.end() if found else len(text) if required else 0


def _omitted(
    text: str, position: int, spans: Sequence[OmittedSpan], flags: int
) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each omitted range from `position` on."""
    # There is one group for each span, so `lastindex` tells which one has matched.
    starts = re.compile("|".join(f"({_pattern(span.start)})" for span in spans) or "(?!)", flags)
    while spans and (opening := starts.search(text, position)):
        position = _end(text, opening, spans[(opening.lastindex or 1) - 1], flags)
        yield opening.start(), position


def _end(text: str, opening: re.Match[str], span: OmittedSpan, flags: int) -> int:
    """Return where the omitted range ends that starts at `opening`.

    An element ends at its own end tag, not at a nested element's. Without an end tag, the range
    goes to the end of the text.
    """
    pattern, depth = f"({_pattern(span.end)})", 1
    element = _BARE_ELEMENT.fullmatch(span.end)
    if element and span.start.startswith(name := f"<{element[1][1:]}"):
        pattern += f"|{_pattern(name + '>')}"
        if empty := re.compile("<[^<>]*/>").match(text, opening.start()):
            return empty.end()
    for tag in re.compile(pattern, flags).finditer(text, opening.end()):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return len(text)
