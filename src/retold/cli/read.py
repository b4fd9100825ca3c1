"""`retold read`."""

from collections.abc import Iterator, Sequence
from typing import Any

from retold.cli.flags import READING, TABLE_ONLY, command, paths_argument
from retold.render.extensions import TABLE_FORMATS


def _options_of_jobs() -> set[str]:
    """A job's settings file shows what that job reads."""
    from retold.api import align, compare, dedup

    return {*align.OPTION_NAMES, *compare.OPTION_NAMES, *dedup.OPTION_NAMES}


@command(TABLE_ONLY, READING)
@paths_argument
def read(paths: Sequence[str], **flags: Any) -> None:
    """Show the text of documents as retold sees it: the text that offsets refer to.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold read edition.xml essay.pdf -o texts.jsonl
    """
    from retold.cli.console import running

    with running() as summarise:
        from retold.api.options import ReadOptions
        from retold.cli.invocation import Invocation
        from retold.model.document import Document
        from retold.readers.intake import Intake
        from retold.render.documents import DocumentTable
        from retold.render.notes import reading_notes
        from retold.render.wording import counted

        call = Invocation(
            flags,
            _options_of_jobs() if flags["config"] else ReadOptions.__annotations__,
            formats=TABLE_FORMATS,
        )
        inputs = call.inputs(paths, read_once=not flags["output"])
        intake, lengths = Intake(), list[int]()

        def documents() -> Iterator[Document]:
            """Only the first reading is counted, and warns."""
            first = not lengths
            for document in inputs.documents(intake if first else None):
                lengths.extend([len(document.text)] * first)
                yield document

        table = DocumentTable(documents)
        call.write_files(table)
        call.write_standard_output(table, table.show)
        headline = f"{counted(len(lengths), 'document')}, {counted(sum(lengths), 'character')}"
        summarise(reading_notes(intake), headline, call.written())
