"""`retold read`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from retold.cli.flags import command, paths_argument
from retold.writers.extensions import TABLE_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation


@command("CONFIG", "READ", writes=TABLE_FORMATS, file="READ_FILE")
@paths_argument
def read(call: Invocation, paths: Sequence[str]) -> None:
    """Show the text of documents as retold sees it: the text that offsets refer to.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold read edition.xml essay.pdf -o texts.jsonl
    """
    from retold.model.document import Document
    from retold.readers.intake import Intake
    from retold.results.documents import DocumentTable
    from retold.results.notes import reading_notes
    from retold.results.wording import counted

    inputs = call.inputs(paths, read_once="output" not in call.given.values)
    intake, lengths = Intake(), list[int]()

    def documents() -> Iterator[Document]:
        """Only the first reading is counted, and warns."""
        first = not lengths
        for document in inputs.documents(intake if first else None):
            lengths.extend([len(document.text)] * first)
            yield document

    table = DocumentTable(documents)
    call.write_files(table)
    call.write_standard_output(table, "terminal:show_documents")
    headline = f"{counted(len(lengths), 'document')}, {counted(sum(lengths), 'character')}"
    call.summarise(reading_notes(intake), headline, call.written())
