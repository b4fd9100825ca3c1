"""Reads RTF: the body with its tables and text boxes, then footnotes and endnotes.

RTF consists of text, *control words* that start with a backslash, and *groups* in braces. A group
inherits its parent's formatting, and its *destination* says what its text is for.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from retold.readers.dates import FILE_CREATED
from retold.readers.document import Reading, ReadSettings, Source, UnreadableError, wrong_format
from retold.readers.markup.colours import UNKNOWN, WHITE, Colour
from retold.readers.markup.parsing import too_deep
from retold.readers.office.paragraphs import (
    MIN_QUOTATION_INDENT,
    TWIPS_PER_POINT,
    Formatting,
    Paragraphs,
)
from retold.readers.plain import whole

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<hex>(?:\\'[0-9a-fA-F]{2})++)"
    rb"|\\(?P<sign>.)|(?P<brace>[{}])|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
"""Matches a control word and its number, a run of hex escapes, a control symbol, a
brace, or text.
"""
# RTF without a header, as pandoc writes it unless it is asked for a whole document.
_FRAGMENT = re.compile(rb"\s*\{\s*(?:\{\s*)?\\(?:pard|trowd)\b")
_CHARACTERS = {
    "tab": "\t",
    "line": "\n",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "_": "-",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "~": "\xa0",
    "zwj": "\u200d",
    "zwnj": "\u200c",
    "emspace": " ",
    "enspace": " ",
    "qmspace": " ",
}
_PARAGRAPH_ENDS = frozenset(
    {"par", "cell", "nestcell", "row", "sect", "page", "column", "\n", "\r"}
)
"""The control words that end a paragraph."""
# Running heads, comments, automatic numbers, second copies for old programs, and data.
_LEFT_OUT_NAMES = """header headerl headerr headerf footer footerl footerr footerf annotation
listtext pntext nonesttables nonshppict shprslt stylesheet listtable revtbl pict objdata
xe tc ftnsep ftnsepc aftnsep aftnsepc sp"""
_LEFT_OUT = frozenset(_LEFT_OUT_NAMES.split())
_TABLES = frozenset({"fonttbl", "colortbl", "info", "fldinst"})
_FIELDS = ("title", "author")
# A group that starts with `\*` is to be skipped by programs that do not know it. These are read.
_KNOWN_OPTIONAL = frozenset({"footnote", "shpinst", "ud", "do", "moMath", "fldinst"})
_CHARACTER_SETS = {"ansi": "cp1252", "mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_FONT_CODE_PAGES = {
    77: 10000,
    128: 932,
    129: 949,
    130: 1361,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
    254: 437,
}
"""The code page for each value of `fcharset`."""
_MAC_CODE_PAGES = {10000: "mac_roman", 10006: "mac_greek", 10007: "mac_cyrillic"}
_HEIGHTS = {"super": 1, "sub": -1, "nosupersub": 0, "up": 1, "dn": -1}
# An EQ field that sets a ruby annotation above its base text. It has no result, so the base text is
# captured from the instruction.
_RUBY = re.compile(r"\s*EQ [^()]*\\o[^()]*\([^()]*\([^()]*\)[,;]([^()]*)\)")
_CHANNELS = {"red": 0, "green": 1, "blue": 2}


def read_rtf(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    text, metadata = parsed_rtf(whole(source, settings), settings)
    yield from text.readings(source.name, metadata)


def is_rtf(data: bytes) -> bool:
    return data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{\\rtf")


def parsed_rtf(data: bytes, settings: ReadSettings) -> tuple[Paragraphs, dict[str, str]]:
    if _FRAGMENT.match(data) and not is_rtf(data):
        data = b"{%b}" % data
    elif not is_rtf(data):
        actual = "something else" if data else "empty"
        raise wrong_format("an RTF document", actual)
    reader = _Reader(settings)
    reader.read(data)
    fields = {name: " ".join(value.split()) for name, value in reader.fields.items()}
    return reader.text, {name: value for name, value in fields.items() if value}


@dataclass(slots=True)
class _Group:
    destination: str = "body"
    """Where text goes: to the body, a table of fonts or colours, a field, or "" for nowhere."""
    formatting: Formatting = field(default_factory=Formatting)
    font: int | None = None
    fallback_length: int = 1
    """How many fallback characters follow each Unicode escape, for programs that cannot read it."""
    is_deleted: bool = False
    is_in_table: bool = False
    left_indent: int = 0
    """The paragraph's left indent, in twips."""
    is_hanging: bool = False
    is_list_item: bool = False
    shading: Colour | None = None
    paragraph_shading: Colour | None = None
    surface: Colour | None = None
    """What lies behind the text if nothing is shaded. It is unknown in a text box."""
    is_aside: bool = False
    """Whether it is a footnote or text box, and so has opened a paragraph of its own."""


class _Reader:
    def __init__(self, settings: ReadSettings) -> None:
        self.text = Paragraphs()
        self.fields: dict[str, str] = {}
        self._settings = settings
        self._group = _Group()
        self._outer: list[_Group] = []
        self._encoding = "cp1252"
        self._fonts: dict[int | None, str] = {}
        self._default_font: int | None = None
        self._colours: list[Colour] = []
        self._channels: dict[int, int] = {}
        self._is_row_shaded = False
        self._is_note_stack = [False]
        """For each open paragraph, whether it is a note."""
        self._bytes = bytearray()
        """Text in a code page that has not been decoded yet."""
        self._utf16_units = bytearray()
        """Text from Unicode escapes, in UTF-16, that has not been decoded yet."""
        self._to_skip = 0
        self._is_optional = False
        self._instruction: list[str] = []

    def read(self, data: bytes) -> None:
        self.text.open()
        position = data.index(b"{")
        while token := _TOKEN.match(data, position):
            position = token.end()
            if text := token["text"]:
                self._buffer(text.translate(None, b"\r\n\0"))
            elif codes := token["hex"]:
                self._buffer(bytes.fromhex(codes.replace(b"\\'", b"").decode()))
            elif token["sign"] in (b"\\", b"{", b"}"):
                self._buffer(token["sign"])
            elif token["word"] == b"bin":
                position += max(int(token["number"] or 0), 0)
            elif brace := token["brace"]:
                self._brace(brace)
                if not self._outer:
                    self._end(data[position:])
                    return
            elif self._group.destination:
                word = (token["word"] or token["sign"]).decode("latin-1")
                self._control(word, int(token["number"] or 1))
        raise UnreadableError("an RTF document that is cut short; copy or download it again")

    def _end(self, rest: bytes) -> None:
        """Finish at the document's last brace, as Word does.

        Some programs write stray braces after it, which do no harm. But text there would be lost,
        so it is an error.
        """
        if re.search(rb"(?:^|[\s{}])[^\s\\{}\x00-\x1f]{2}", rest):
            raise UnreadableError("a damaged RTF document: text follows its last brace")
        self.text.close()

    def _buffer(self, data: bytes) -> None:
        """Buffer bytes of text, without those that are the fallback for a Unicode escape."""
        skipped = min(self._to_skip, len(data))
        self._to_skip -= skipped
        if self._group.destination and len(data) > skipped:
            if self._utf16_units:
                self._flush()
            self._bytes += data[skipped:]

    def _flush(self) -> None:
        """Decode and write the buffered text.

        It is buffered because one character may be written as several bytes or UTF-16 units.
        """
        if self._utf16_units:
            self._write(self._utf16_units.decode("utf-16-le", "replace"))
            self._utf16_units.clear()
        if self._bytes:
            font = self._default_font if self._group.font is None else self._group.font
            self._write(self._bytes.decode(self._fonts.get(font, self._encoding), "replace"))
            self._bytes.clear()

    def _write(self, text: str) -> None:
        group = self._group
        if group.destination == "body" and not group.is_deleted:
            cell = UNKNOWN if group.is_in_table and self._is_row_shaded else None
            background = group.shading or group.paragraph_shading or cell or group.surface or WHITE
            is_indented = group.left_indent >= MIN_QUOTATION_INDENT * TWIPS_PER_POINT
            formatting = group.formatting._replace(
                background=background,
                is_quotation_style=is_indented and not group.is_hanging,
                is_list_item=group.is_list_item,
            )
            self.text.write(text, formatting)
        elif group.destination == "colortbl":
            for _ in range(text.count(";")):
                channels, self._channels = self._channels, {}
                rgb = tuple(channels.get(channel, 0) for channel in range(3))
                self._colours.append(Colour(rgb) if channels else UNKNOWN)
        elif group.destination == "fldinst":
            self._instruction.append(text)
        elif group.destination in _FIELDS:
            self.fields[group.destination] = self.fields.get(group.destination, "") + text

    def _brace(self, brace: bytes) -> None:
        self._flush()
        self._to_skip, self._is_optional = 0, False
        if brace == b"{":
            self._outer.append(self._group)
            if len(self._outer) > self._settings.max_depth:
                raise too_deep(self._settings)
            self._group = replace(self._group, is_aside=False)
            return
        if self._group.is_aside:
            self.text.close()
            self._is_note_stack.pop()
        self._group = self._outer.pop()
        if self._instruction and self._group.destination != "fldinst":
            ruby, self._instruction = _RUBY.match("".join(self._instruction)), []
            self._write(ruby[1] if ruby else "")

    def _control(self, word: str, number: int) -> None:
        group = self._group
        if word == "u":
            if self._bytes:
                self._flush()
            is_astral = 0xFFFF < number <= 0x10FFFF
            character = chr(number if is_astral else number & 0xFFFF)
            self._utf16_units += character.encode("utf-16-le", "surrogatepass")
            self._to_skip = group.fallback_length
            return
        if word == "uc":
            group.fallback_length = max(number, 0)
            return
        self._flush()
        is_optional, self._is_optional = self._is_optional, word == "*"
        self.text.has_backdrop |= word == "background" or (word == "shpfblwtxt" and number > 0)
        if self._to_skip:
            self._to_skip -= 1
        elif word in _LEFT_OUT or (is_optional and word not in _KNOWN_OPTIONAL):
            group.destination = ""
        elif word in _TABLES or (word in _FIELDS and group.destination in ("info", "upr")):
            group.destination = word
        elif word == "upr":  # the text twice: in a code page, and then in Unicode
            group.destination = "upr"
        elif word == "ud":
            around = (outer.destination for outer in reversed(self._outer))
            group.destination = next((name for name in around if name != "upr"), "body")
        elif group.destination == "body":
            self._in_body(word, number)
        else:
            self._in_header(word, number)

    def _in_header(self, word: str, number: int) -> None:
        """Handle a control word outside the body: in the font table, colour table or file
        information.
        """
        group = self._group
        if word == "f":
            group.font = number
        elif word == "fcharset" and number in _FONT_CODE_PAGES:
            self._fonts[group.font] = _encoding(_FONT_CODE_PAGES[number])
        elif word in _CHANNELS:
            self._channels[_CHANNELS[word]] = number
        elif word == "creatim":
            group.destination = word
        elif group.destination == "creatim" and word in ("yr", "mo", "dy") and number:
            earlier = self.fields.get(FILE_CREATED)
            self.fields[FILE_CREATED] = f"{earlier}-{number:02}" if earlier else str(number)

    def _in_body(self, word: str, number: int) -> None:
        group = self._group
        if word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word in _PARAGRAPH_ENDS:
            if not group.is_deleted:
                self.text.close()
                self.text.open(self._is_note_stack[-1])
        elif word in ("footnote", "shptxt", "dptxbxtext") and not group.is_aside:
            self._is_note_stack.append(word == "footnote")
            self.text.open(self._is_note_stack[-1])
            group.is_aside, group.formatting = True, Formatting(group.formatting.is_hidden)
            group.surface = None if word == "footnote" else UNKNOWN
        elif word in _CHARACTER_SETS:
            self._encoding = _CHARACTER_SETS[word]
        elif word == "ansicpg" and number:
            self._encoding = _encoding(number)
        elif word == "deff":
            self._default_font = number
        elif word == "trowd":
            self._is_row_shaded = False
        elif word in ("clcbpat", "clcbpatraw", "trcbpat"):
            self._is_row_shaded |= self._colour(number) not in (None, WHITE)
        else:
            self._restyle(group, word, number)

    def _restyle(self, group: _Group, word: str, number: int) -> None:
        match word:
            case "plain":
                group.formatting, group.font, group.shading, group.is_deleted = (
                    Formatting(),
                    None,
                    None,
                    False,
                )
            case "pard":
                group.paragraph_shading, group.is_in_table = None, False
                group.left_indent, group.is_hanging, group.is_list_item = 0, False, False
            case "li" | "lin":
                group.left_indent = number
            case "fi":
                group.is_hanging = number < 0
            case "ls":
                group.is_list_item = number > 0
            case "intbl":
                group.is_in_table = True
            case "f":
                group.font = number
            case "deleted":
                group.is_deleted = number != 0
            case "v":
                group.formatting = group.formatting._replace(is_hidden=number != 0)
            case "fs" if number > 0:
                group.formatting = group.formatting._replace(points=number / 2)
            case "cf":
                group.formatting = group.formatting._replace(
                    text_colour=self._colour(number) or UNKNOWN
                )
            case "cb" | "chcbpat" | "highlight":
                group.shading = self._colour(number)
            case "cbpat":
                group.paragraph_shading = self._colour(number)
            case _ if word in _HEIGHTS:
                group.formatting = group.formatting._replace(height=_HEIGHTS[word] * bool(number))

    def _colour(self, number: int) -> Colour | None:
        """Return an entry of the colour table, or None for the automatic colour."""
        found = self._colours[number] if 0 <= number < len(self._colours) else UNKNOWN
        return None if found == UNKNOWN else found


def _encoding(code_page: int) -> str:
    try:
        return codecs.lookup(_MAC_CODE_PAGES.get(code_page, f"cp{code_page}")).name
    except LookupError:
        raise UnreadableError(
            f"RTF in the unknown code page {code_page}; save it as .docx"
        ) from None
