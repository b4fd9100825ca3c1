"""Reads the parts of a document that is a ZIP archive, within limits on its unpacked size.

XML parts are streamed through expat, because a tree of a long document takes many times its size.

The parts that are read may unpack to `max_document_mb` together, and to 10 MB plus 200 times their
packed size. Documents may nest 8 deep.
"""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO
from urllib.parse import unquote

from retold.readers.archives import ZIP_DAMAGE, has_usual_compression, is_encrypted
from retold.readers.document import ENCRYPTED, ReadSettings, Source, UnreadableError
from retold.readers.markup.parsing import Parser, reporting_xml_errors, too_deep
from retold.readers.streams import seekable

# Data that unpacks to more than this many times its size, beyond a fixed allowance, is taken for a
# compression bomb. Word's markup compresses by a factor of 50 at most.
_MAX_COMPRESSION_RATIO = 200
_FREE_EXPANSION_BYTES = 10_000_000
_MAX_NESTING = 8

Start = Callable[[str, dict[str, str]], None]
End = Callable[[str, str], None]


@contextmanager
def opened(source: Source, settings: ReadSettings, kind: str) -> Iterator["Package"]:
    """Open a file as a `Package`. `kind` is what error messages call it."""
    try:
        with seekable(source.stream, settings) as file:
            yield Package(file, settings)
    except ZIP_DAMAGE as error:
        raise UnreadableError(f"a damaged {kind}, or one cut short ({error})") from None


def resolve_link(part: str, link: str) -> str:
    """Return the name of the part that a relative link in `part` leads to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), link)).lstrip("/")


def _ignore(*_: object) -> None:
    pass


class Package:
    """A document's ZIP archive. Its members are called *parts*, and their names ignore case."""

    def __init__(
        self, file: IO[bytes], settings: ReadSettings, outer: "Package | None" = None
    ) -> None:
        self.settings = settings
        self._top: Package = outer._top if outer else self
        self._nesting: int = outer._nesting + 1 if outer else 0
        self._packed, self._unpacked = file.seek(0, io.SEEK_END), 0
        self._archive = zipfile.ZipFile(file)
        self._members = {member.filename.lower(): member for member in self._archive.infolist()}

    def __contains__(self, part: str) -> bool:
        return self._member(part) is not None

    def inner(self, data: bytes) -> "Package":
        """Open a document that is embedded in this one. It counts towards the same limits."""
        if self._nesting >= _MAX_NESTING:
            raise UnreadableError(f"documents nest in it deeper than the limit of {_MAX_NESTING}")
        return Package(io.BytesIO(data), self.settings, self)

    def read(self, part: str) -> bytes:
        with self._open(part) as stream:
            return stream.read()

    def elements(self, part: str, wanted: str) -> list[dict[str, str]]:
        """Return the attributes of each element in `part` that has the name `wanted`."""
        found: list[dict[str, str]] = []
        self.parse(
            part, lambda name, attributes: found.append(attributes) if name == wanted else None
        )
        return found

    def fields(self, part: str, names: dict[str, str]) -> dict[str, str]:
        """Return metadata. `names` maps element names to fields, and a field's first
        text counts.
        """
        found: dict[str, str] = {}

        def end(name: str, text: str) -> None:
            if name in names and text.strip():
                found.setdefault(names[name], " ".join(text.split()))

        self.parse(part, _ignore, end)
        return found

    def parse(
        self,
        part: str,
        start: Start,
        end: End = _ignore,
        write: Callable[[str], None] | None = None,
    ) -> None:
        """Stream an XML part to the handlers, with all names stripped of their prefixes.

        If `write` is given, it gets the text. Otherwise `end` gets the text since the last tag. A
        part that does not exist is passed over.
        """
        if part not in self:
            return
        text: list[str] = []
        depth = 0

        def on_start(name: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            if (depth := depth + 1) > self.settings.max_depth:
                raise too_deep(self.settings)
            text.clear()
            if attributes:
                attributes = {key.rpartition(":")[2]: value for key, value in attributes.items()}
            start(name.rpartition(":")[2], attributes)

        def on_end(name: str) -> None:
            nonlocal depth
            depth -= 1
            end(name.rpartition(":")[2], "".join(text))
            text.clear()

        parser = Parser(write or text.append)
        parser.expat.StartElementHandler, parser.expat.EndElementHandler = on_start, on_end
        with reporting_xml_errors(), self._open(part) as stream:
            while chunk := stream.read(1 << 20):
                parser.expat.Parse(chunk)
            parser.expat.Parse(b"", True)

    def _member(self, part: str) -> zipfile.ZipInfo | None:
        return self._members.get(part.lower()) or self._members.get(unquote(part).lower())

    def _open(self, part: str) -> IO[bytes]:
        """Open a part, after checking its stated size against the limits."""
        if (member := self._member(part)) is None:
            raise UnreadableError(f"damaged: its part {part!r} is missing")
        if is_encrypted(member):
            raise UnreadableError(ENCRYPTED)
        if not has_usual_compression(member):
            raise UnreadableError("a ZIP archive, but not packed as documents are")
        top = self._top
        top._unpacked += member.file_size
        if top._unpacked > self.settings.max_document_bytes:
            raise UnreadableError("unpacked, it is ", self.settings.too_large)
        sizes = (member.file_size, member.compress_size), (top._unpacked, top._packed)
        if any(
            size > _FREE_EXPANSION_BYTES + _MAX_COMPRESSION_RATIO * packed for size, packed in sizes
        ):
            raise UnreadableError("it unpacks out of all proportion, as a compression bomb does")
        return self._archive.open(member)
