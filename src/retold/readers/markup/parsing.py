"""Parses XML safely, and reports its errors in plain words.

XML is streamed through expat, because a tree takes many times the file's size. The parser opens no
file or URL that a document refers to, and refuses entity bombs.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from html.entities import html5
from typing import NamedTuple
from xml.parsers import expat

from retold.model.problems import Limit
from retold.readers.document import Notice, ReadSettings, UnreadableError
from retold.readers.tags import split_at_uncounted

Attributes = dict[str, str]

_REFERENCE = re.compile(r"[&%]([^\s&%;#]+);")
_MAX_NESTING_ENTITIES = 200
"""How many entities may refer to other entities."""
_MAX_NAMES_LISTED = 3
# Entities may expand to this many times the file's length, plus this many characters.
_MAX_EXPANSION = 10
_FREE_EXPANSION = 1_000_000
_BOMB = "its entities expand out of all proportion, as in an entity bomb"
_CUT_SHORT = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


class Parser:
    """Wraps an expat parser, with safe handling of entities.

    `unread_entities` collects those that were left out, because the file does not hold them.
    """

    def __init__(self, write: Callable[[str], None], source: str = "") -> None:
        """`write` is called with the text, and `source` is the whole document.

        Without `source`, the uses of entities cannot be counted, so declaring one is refused.
        """
        self.unread_entities: dict[str, None] = {}
        self._write, self._source = write, source
        self._entities: dict[str, str] = {}
        self._nesting_entities = 0
        self.expat = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.CharacterDataHandler = write
        # As if there were a DTD, so that `&eacute;` is handed to us instead of being an error.
        parser.UseForeignDTD(True)
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.ExternalEntityRefHandler = self._external
        parser.SkippedEntityHandler = self._undeclared
        parser.EntityDeclHandler = self._declared
        parser.EndDoctypeDeclHandler = self._check_expansion

    def close(self) -> None:
        """Break the reference cycle, which would keep the source until the next garbage
        collection.
        """
        del self.expat

    def _external(self, context: str | None, base: object, system: str | None, _: object) -> int:
        if context is None:
            # An external DTD or parameter entity is parsed as if it were empty. If it were left
            # unread, expat would ignore all later declarations.
            self.expat.ExternalEntityParserCreate(None).Parse("", True)
        else:
            self.unread_entities[system or context] = None
        return 1

    def _undeclared(self, name: str, is_parameter: bool) -> None:
        if f"{name};" in html5:
            self._write(html5[f"{name};"])
        elif not is_parameter:
            self.unread_entities[f"&{name};"] = None

    def _declared(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        self._nesting_entities += bool(value and _REFERENCE.search(value))
        if self._nesting_entities > _MAX_NESTING_ENTITIES or not self._source:
            raise UnreadableError(_BOMB)
        if value and not is_parameter:
            self._entities.setdefault(name, value)

    def _check_expansion(self) -> None:
        """Raise if the entities would expand too far, before any of them is expanded.

        expat's own guard would allow a hundred times the file's size.
        """

        @cache
        def size(name: str) -> int:
            value = self._entities.get(name, "")
            return len(value) + sum(map(size, _REFERENCE.findall(value)))

        uses = Counter(_REFERENCE.findall(self._source) if self._entities else ())
        try:
            total = sum(count * size(name) for name, count in uses.items())
        except RecursionError:
            raise UnreadableError(_BOMB) from None
        if total > _FREE_EXPANSION + _MAX_EXPANSION * len(self._source):
            raise UnreadableError(_BOMB)


class Builder(ABC):
    """Receives the parser's events: start tags, text and end tags."""

    write: Callable[[str], None]
    is_omitting = False

    def __init__(self, settings: ReadSettings) -> None:
        self._settings = settings
        self.position: Callable[[], tuple[int, int]] = lambda: (0, 0)
        """Returns the parser's current line, and its offset in bytes."""

    @abstractmethod
    def start(self, name: str, attributes: Attributes) -> None: ...
    @abstractmethod
    def end(self, name: str) -> None: ...

    @contextmanager
    def omitting(self) -> Iterator[None]:
        """Mark the events in this context as excluded by `start_tags` or `omit_tags`."""
        self.is_omitting = True
        yield
        self.is_omitting = False


class Root(NamedTuple):
    name: str
    attributes: Attributes

    @property
    def namespaces(self) -> list[str]:
        return [value for name, value in self.attributes.items() if name.startswith("xmlns")]


class _RootFoundError(Exception):
    """Raised to stop expat at the root element, since there is no other way to stop it."""


def local(name: str) -> str:
    """Return a name without its namespace prefix."""
    return name.rpartition(":")[2]


def root_of(markup: str) -> Root:
    """Return the root element, without parsing the rest.

    Its name is empty if the file is broken before it. `parse` will then report the error.
    """
    found = [Root("", {})]

    def start(name: str, attributes: Attributes) -> None:
        found.append(Root(local(name), attributes))
        raise _RootFoundError

    parser = Parser(lambda _: None, body := markup.lstrip())
    parser.expat.StartElementHandler = start
    with suppress(_RootFoundError, expat.ExpatError):
        parser.expat.Parse(body, True)
    parser.close()
    return found[-1]


def parse(name: str, markup: str, builder: Builder, settings: ReadSettings) -> list[Notice]:
    """Feed the markup to `builder`. Return notices of what the file refers to but does not hold."""
    # A blank line above the declaration is an error to XML, but not to people.
    body = markup.lstrip()
    if not body:
        return []
    included: dict[str, None] = {}

    def start_or_include(element: str, attributes: Attributes) -> None:
        if local(element) == "include" and (
            target := attributes.get("href") or attributes.get("xpointer")
        ):
            included[target], attributes = None, {}
        builder.start(element, attributes)

    parser = Parser(builder.write, body)
    may_include = "/XInclude" in body or "<xi:include" in body
    parser.expat.StartElementHandler = start_or_include if may_include else builder.start
    parser.expat.EndElementHandler = builder.end
    lines_before = markup.count("\n", 0, len(markup) - len(body))
    builder.position = lambda: (
        lines_before + parser.expat.CurrentLineNumber,
        parser.expat.CurrentByteIndex,
    )
    pieces = split_at_uncounted(body, settings.start_tags, settings.omit_tags)
    with reporting_xml_errors(lines_before):
        for number, piece in enumerate(pieces):
            with builder.omitting() if number % 2 else nullcontext():
                parser.expat.Parse(piece, number == len(pieces) - 1)
    parser.close()
    missing = {
        "entities that the file does not hold": list(parser.unread_entities),
        "what xi:include names, which is never opened": list(included),
    }
    return [
        Notice(name, f"left out {what}: {_first_few(names)}")
        for what, names in missing.items()
        if names
    ]


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_MAX_NAMES_LISTED]) + ", …" * (len(names) > _MAX_NAMES_LISTED)


@contextmanager
def reporting_xml_errors(lines_before: int = 0) -> Iterator[None]:
    """Turn an expat error into an `UnreadableError` that gives the line and column."""
    try:
        yield
    except expat.ExpatError as error:
        if "amplification" in str(error):
            raise UnreadableError(_BOMB) from None
        cause = "cut short" if error.code in _CUT_SHORT else expat.ErrorString(error.code)
        place = f"line {error.lineno + lines_before}, column {error.offset + 1}"
        raise UnreadableError(f"broken XML at {place}: {cause}") from None


def too_deep(settings: ReadSettings) -> UnreadableError:
    return UnreadableError("its elements nest deeper than ", Limit("max_depth", settings.max_depth))
