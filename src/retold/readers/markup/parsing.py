"""An XML parser that opens nothing and cannot be blown up, and its errors in plain words."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from html.entities import html5
from xml.parsers import expat

from retold.readers.document import ReadSettings, UnreadableError

_REFERENCE = re.compile(r"[&%]([^\s&%;#]+);")
_MOST_NESTING_ENTITIES = 200
_MOST_EXPANSION = 10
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
    def __init__(self, write: Callable[[str], None], source: str = "") -> None:
        """`write` gets the text. Only the entities that `source` uses can be weighed."""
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
        parser.EndDoctypeDeclHandler = self._weigh_entities

    def close(self) -> None:
        """The handlers form a cycle, which would hold the source until the next collection."""
        del self.expat

    def _external(self, context: str | None, base: object, system: str | None, _: object) -> int:
        if context is None:
            # Taken as empty. Were it left unread, expat would ignore all later declarations.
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
        if self._nesting_entities > _MOST_NESTING_ENTITIES or not self._source:
            raise UnreadableError(_BOMB)
        if value and not is_parameter:
            self._entities.setdefault(name, value)

    def _weigh_entities(self) -> None:
        """Before any is expanded. expat's own guard would allow a hundred times the file."""

        @cache
        def size(name: str) -> int:
            value = self._entities.get(name, "")
            return len(value) + sum(map(size, _REFERENCE.findall(value)))

        uses = Counter(_REFERENCE.findall(self._source) if self._entities else ())
        try:
            total = sum(count * size(name) for name, count in uses.items())
        except RecursionError:
            raise UnreadableError(_BOMB) from None
        if total > _FREE_EXPANSION + _MOST_EXPANSION * len(self._source):
            raise UnreadableError(_BOMB)


@contextmanager
def explained(lines_before: int = 0) -> Iterator[None]:
    try:
        yield
    except expat.ExpatError as error:
        if "amplification" in str(error):
            raise UnreadableError(_BOMB) from None
        cause = "cut short" if error.code in _CUT_SHORT else expat.ErrorString(error.code)
        place = f"line {error.lineno + lines_before}, column {error.offset + 1}"
        raise UnreadableError(f"broken XML at {place}: {cause}") from None


def too_deep(settings: ReadSettings) -> UnreadableError:
    return UnreadableError(
        f"its elements nest deeper than the limit of {settings.max_depth:,}; --max-depth raises it"
    )
