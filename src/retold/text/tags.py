"""`start_tags` and `omit_tags`: blanks out text that does not count, and keeps offsets."""

import re

from retold.text.settings import TextSettings


def blank_uncounted(text: str, settings: TextSettings) -> str:
    if settings.start_tags:
        found = [(text.find(tag), len(tag)) for tag in settings.start_tags if tag in text]
        start = sum(min(found)) if found else len(text)
        text = " " * start + text[start:]
    if settings.omit_tags:
        # A start tag that is never closed omits the rest of the text.
        omitted = "|".join(
            rf"{re.escape(span.start)}.*?(?:{re.escape(span.end)}|\Z)"
            for span in settings.omit_tags
        )
        text = re.sub(omitted, lambda match: " " * len(match[0]), text, flags=re.DOTALL)
    return text
