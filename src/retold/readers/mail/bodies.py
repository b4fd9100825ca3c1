"""Extracts what a mail program shows of a message: its text, its links and its pictures."""

import base64
import hashlib
import re
from contextlib import suppress
from typing import NamedTuple

from retold.readers.mail.mime import Part, parsed, text_of
from retold.readers.mail.wrappers import unwrapped, with_links_unwrapped
from retold.readers.markup.visible import visible_page

_HTML = re.compile(
    r"\s*<(?:!doctype html|(?:x-)?html|head|meta|body|table|div|font|center)\b", re.IGNORECASE
)
_LINK = re.compile(r"\bhttps?://\S+")
_WORD = re.compile(r"[^\W\u115f\u1160\u3164\uffa0]\S*")
"""Matches a word. The four Hangul fillers are excluded: letters to Python, they look blank."""
_NO_CONTENT = re.compile(r"^message/|signature|vcard|ms-tnef|applefile")
"""Matches the media types of attachments that say nothing about the message."""
_MAX_ENCLOSURE_DEPTH = 4
_MAX_FOOTER_WORDS = 30
"""A text of up to this many words, beside a picture, is only a footer."""
_STUB_SHARE = 0.3
"""An alternative is a stub if it has less than this share of the longest one's words."""


class Body(NamedTuple):
    text: str
    links: list[str]
    """The targets of its HTML links."""
    pictures: list[str | Part]
    """The addresses of the pictures in its HTML, and all its attachments."""
    is_text_shown: bool = True
    """False if the reader sees a picture, and the text is only an alternative to that."""


def body_of(message: Part) -> Body:
    """Return a message's body, with that of any enclosed message, and with its links unwrapped."""
    body = _body(message, 0)
    text, links = with_links_unwrapped(body.text, body.links)
    return body._replace(text=text, links=links)


def word_count(text: str) -> int:
    """Count the words outside links."""
    return len(_WORD.findall(_LINK.sub("", text)))


def picture_names(body: Body) -> list[str]:
    """Return a name for each picture: its address, or `sha256:` and a digest if it is embedded."""
    # Other attachments count only if there is no text. They are not shown, and senders often vary
    # them on purpose.
    shown = [
        each
        for each in body.pictures
        if not body.text or isinstance(each, str) or each.media_type.startswith("image/")
    ]
    return list(dict.fromkeys(filter(None, map(_picture_name, shown))))


def _picture_name(picture: str | Part) -> str:
    if isinstance(picture, Part):
        data = picture.data
    elif picture[:5].lower() == "data:":
        data = picture.partition(",")[2].encode(errors="replace")
        with suppress(ValueError):
            data = base64.b64decode(data + b"==")
    else:
        return unwrapped(picture) if picture.lower().startswith(("http:", "https:")) else ""
    return f"sha256:{hashlib.sha256(data).hexdigest()}" if data.strip() else ""


def _body(part: Part, depth: int) -> Body:
    if part.children:
        bodies = [_body(child, depth) for child in part.children]
        links = [link for body in bodies for link in body.links]
        if part.media_type == "multipart/alternative":
            return _chosen(bodies)._replace(links=links)
        return Body(
            "\n\n".join(body.text for body in bodies if body.text),
            links,
            [picture for body in bodies for picture in body.pictures],
            all(body.is_text_shown for body in bodies),
        )
    if part.encloses_message:
        return _body(parsed(part.data) if depth < _MAX_ENCLOSURE_DEPTH else Part(), depth + 1)
    # A multipart without children is one whose boundary never occurs. Mail programs then show the
    # body as it is.
    has_lost_its_parts = part.media_type.startswith("multipart/")
    if part.media_type not in ("text/plain", "text/html") and not has_lost_its_parts:
        return Body("", [], [] if _NO_CONTENT.search(part.media_type) else [part])
    text = text_of(part.data, part.get_content_charset())
    if part.media_type == "text/html" or _HTML.match(text):
        text, links, pictures = visible_page(text)
        return Body(text, links, [*pictures])
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = _unflowed(text, str(part.get_param("delsp")).lower() == "yes")
    return Body(text.strip(), [], [])


def _chosen(alternatives: list[Body]) -> Body:
    """Choose the last alternative that has text and is not a stub.

    Mail programs show the last, so senders put their padding in the others. If the last is only
    pictures and a footer, its pictures are returned with the chosen text.
    """
    sizes = [word_count(body.text) for body in alternatives]
    fitting = (b for b, n in zip(alternatives, sizes, strict=True) if n >= _STUB_SHARE * max(sizes))
    last = alternatives[-1]
    chosen = next((body for body in reversed([*fitting]) if body.text), last)
    if chosen is last or not last.pictures or sizes[-1] > _MAX_FOOTER_WORDS:
        return chosen
    return chosen._replace(pictures=last.pictures, is_text_shown=False)


def _unflowed(text: str, deletes_space: bool) -> str:
    """Join the lines of `format=flowed` text (RFC 3676).

    A line that ends in a space continues on the next, if that is quoted to the same depth.
    """
    pieces, open_depth = list[str](), None
    for line in text.split("\n"):
        depth = len(line) - len(line := line.lstrip(">"))
        line = line.removeprefix(" ")
        if depth != open_depth or line == "-- ":
            pieces.append("\n" + ">" * depth + " " * bool(depth))
        open_depth = depth if line.endswith(" ") and line != "-- " else None
        pieces.append(line[:-1] if deletes_space and open_depth is not None else line)
    return "".join(pieces)
