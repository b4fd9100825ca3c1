"""Writes links and notes as TEI stand-off markup, which points into the editions' files.

Where the units had no ids, it can also write copies of the editions with the generated ones.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote
from xml.sax.saxutils import escape

from retold.editions.collation import Collation
from retold.editions.decisions import REJECTED, Entry, Subject
from retold.editions.edition import Edition, digest_of
from retold.editions.project import Project
from retold.model.errors import OutputError, SettingsError
from retold.readers.formats import extension_of
from retold.render.xml import element, lines, tei_document
from retold.results.editions import EditionLinks
from retold.writers.outputs import Output

_START_TAG = re.compile(rb"""<[^\s/>]+(?:\s+[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*'))*""")
_EMPTY_ID = re.compile(rb"""\s+xml:id\s*=\s*(["'])\s*\1""")
_ENCODING = re.compile(r"""^(<\?xml[^>]*?encoding\s*=\s*["'])[^"']*""")
_FRAGMENT_SAFE = re.compile(r"[\w.:-]+")


def copies_of(project: Project, collation: Collation, folder: Path) -> dict[int, Output]:
    """Return an output in `folder` for each edition with generated ids, by its side, 0 or 1."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{folder}: cannot make a folder: {error.strerror}.") from None
    stems = [_stem(edition.path) if edition.path else "text" for edition in collation.editions]
    if stems[0].casefold() == stems[1].casefold():
        stems = [f"{stems[0]}-a", f"{stems[1]}-b"]
    copies = {}
    for side, edition in enumerate(collation.editions):
        if edition.has_generated_ids:
            path = folder / f"{stems[side]}.xml"
            data = _copy_with_ids(edition, project.markup("ab"[side]))
            # The user named only the folder, so a different file at this path may be their work.
            if path.is_file() and digest_of(path) != hashlib.sha256(data).hexdigest():
                raise SettingsError(
                    f"{path} would be overwritten. Remove it, or name another folder."
                )
            copies[side] = Output(path, partial(_write, data))
    return copies


def stand_off(result: EditionLinks, path: Path) -> str:
    """Return the TEI document. Its paths to the editions are relative to the folder of `path`."""
    return _StandOff(result, path.resolve().parent).document()


class _StandOff:
    def __init__(self, result: EditionLinks, folder: Path) -> None:
        self._result, self._log = result, result.collation.log
        self._files = [
            quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
            if (path := result.copies.get(side) or edition.path)
            else "AB"[side]
            for side, edition in enumerate(result.collation.editions)
        ]
        self._entries = [entry for entry in self._log.standing.values() if entry.value]
        names = dict.fromkeys(entry.who for entry in self._entries)
        self._people = {name: f"person{number}" for number, name in enumerate(names, 1)}

    def document(self) -> str:
        a, b = self._result.collation.editions
        links = element("linkGrp", {"type": "editions"}, lines(self._links()))
        people = (
            f'<respStmt xml:id="{key}"><resp>Review</resp><name>{escape(name)}</name></respStmt>'
            for name, key in self._people.items()
        )
        titles = a.title or a.name, b.title or b.name
        sources = (
            element("bibl", {"n": side}, element("ref", {"target": file}, escape(title)))
            for side, file, title in zip("ab", self._files, titles, strict=True)
        )
        changes = "".join(f"\n{self._change(entry)}" for entry in self._entries)
        return tei_document(
            title=escape(f"Links between {a.name} and {b.name}"),
            people="".join(f"\n{person}" for person in people),
            sources=lines(sources),
            descriptions=changes and f"\n<revisionDesc>{changes}\n</revisionDesc>",
            content=element("standOff", {}, lines([links, *self._notes()])),
        )

    def _links(self) -> Iterator[str]:
        for row in self._result:
            attributes = {"type": row.kind, "target": self._target(row.a, row.b)}
            if not (row.a and row.b):
                yield element("ptr", attributes)
                continue
            attributes |= {"subtype": "moved" if row.moved else "", "n": f"{row.similarity:g}"}
            if row.confirmed_by is None:
                attributes["cert"] = f"{row.certainty:g}"
            else:
                attributes |= self._credit(self._log.standing[Subject(row.a, row.b, "verdict")])
            yield element("link", attributes)

    def _notes(self) -> Iterator[str]:
        """Yield the notes. A rejection is a note too, so that no reader takes it for a link."""
        for entry in self._entries:
            kind = "link" if entry.a and entry.b else "unit"
            trouble = self._result.collation.troubled.get(entry, "")
            if entry.field == "note" or entry.value == REJECTED or trouble:
                attributes = {
                    "type": kind if entry.field == "note" else entry.value,
                    "subtype": trouble,
                    "target": self._target(entry.a, entry.b),
                }
                text = escape(entry.value) if entry.field == "note" else ""
                yield element("note", attributes | self._credit(entry), text)

    def _target(self, *ids: str | None) -> str:
        return " ".join(
            f"{file}#{name if _FRAGMENT_SAFE.fullmatch(name) else quote(name, safe='')}"
            for file, name in zip(self._files, ids, strict=True)
            if name
        )

    def _credit(self, entry: Entry) -> dict[str, str]:
        return {"resp": f"#{self._people[entry.who]}", "change": f"#decision{entry.number}"}

    def _change(self, entry: Entry) -> str:
        who = f"#{self._people[entry.who]}"
        attributes = {"xml:id": f"decision{entry.number}", "who": who, "when": entry.when}
        return element("change", attributes, "noted" if entry.field == "note" else entry.value)


def _copy_with_ids(edition: Edition, markup: str | None) -> bytes:
    """Return the edition in UTF-8, with its generated ids.

    An XML source, given as `markup`, is otherwise unchanged. Any other becomes a plain TEI text.
    """
    if markup is None:
        units = (element("p", {"xml:id": unit.id}, escape(unit.text)) for unit in edition.units)
        return tei_document(
            title=escape(edition.title or edition.name),
            sources=f"<p>{escape(edition.name)}</p>",
            content=f"<text><body>{lines(units)}</body></text>",
        ).encode()
    source, parts, done = markup.lstrip().encode(), [], 0
    for unit in (unit for unit in edition.units if unit.generated):
        if not (tag := _START_TAG.match(source, unit.tag_at)):
            raise OutputError(
                f"{edition.name}, line {unit.line}: the unit comes from an entity, so a copy "
                "cannot carry its id. Expand the entities first, as with xmllint --noent."
            )
        parts += [source[done : tag.start()], _EMPTY_ID.sub(b"", tag[0])]
        parts.append(f' xml:id="{unit.id}"'.encode())
        done = tag.end()
    return _ENCODING.sub(r"\1UTF-8", b"".join([*parts, source[done:]]).decode()).encode()


def _stem(path: Path) -> str:
    return Path(path.stem if extension_of(path.name)[1] else path.name).stem


def _write(data: bytes, extension: str, file: BinaryIO) -> None:
    file.write(data)
