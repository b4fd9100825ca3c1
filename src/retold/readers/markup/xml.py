"""XML and TEI: one file is one document."""

from collections.abc import Iterator

from retold.readers.document import Decoded, Document, Notice, Reading, ReadSettings, Source
from retold.readers.markup.parsing import Parser, explained
from retold.readers.markup.tei import TextBuilder
from retold.readers.plain import decode, whole
from retold.readers.tags import uncounted_in_source

_MOST_NAMED = 3


def read_xml(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    markup, guessed = decode(whole(source, settings), settings.encoding, declared=True)
    if guessed:
        yield Decoded(source.name, guessed)
    builder = TextBuilder(settings)
    yield from parse(source.name, markup, builder, settings)
    text, locators = builder.finish()
    yield Document(source.name, text, builder.metadata(), source.name, tuple(locators))


def parse(name: str, markup: str, builder: TextBuilder, settings: ReadSettings) -> list[Notice]:
    # A blank line above the declaration is an error to XML, but not to people.
    body = markup.lstrip()
    if not body:
        return []
    parser = Parser(builder.pieces.append, body)
    parser.expat.StartElementHandler, parser.expat.EndElementHandler = builder.start, builder.end
    done, lines_before = 0, markup.count("\n", 0, len(markup) - len(body))
    builder.position = lambda: (
        lines_before + parser.expat.CurrentLineNumber,
        parser.expat.CurrentByteIndex,
    )
    with explained(lines_before):
        for start, end in uncounted_in_source(body, settings.start_tags, settings.omit_tags):
            parser.expat.Parse(body[done:start])
            with builder.omitting():
                parser.expat.Parse(body[start:end])
            done = end
        parser.expat.Parse(body[done:], True)
    parser.close()
    unread = list(parser.unread_entities)
    names = ", ".join(unread[:_MOST_NAMED]) + ", …" * (len(unread) > _MOST_NAMED)
    return [Notice(name, f"left out entities that the file does not hold: {names}")] * bool(unread)
