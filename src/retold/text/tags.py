"""Blanks out the text that `start_tags` and `omit_tags` exclude, and keeps offsets."""

from retold.readers.tags import uncounted_in_text
from retold.text.settings import TextSettings


def blank_uncounted(text: str, settings: TextSettings) -> str:
    if not (settings.start_tags or settings.omit_tags):
        return text
    pieces, done = [], 0
    for start, end in uncounted_in_text(text, settings.start_tags, settings.omit_tags):
        pieces += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])
