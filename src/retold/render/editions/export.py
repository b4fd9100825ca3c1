"""The files that an export writes besides the links."""

import hashlib
from functools import partial
from pathlib import Path
from typing import BinaryIO

from retold.editions.collation import Collation
from retold.editions.edition import digest_of
from retold.editions.project import Project
from retold.model.errors import OutputError, SettingsError
from retold.readers.formats import extension_of
from retold.render.editions.tei import copy_with_ids
from retold.writers.outputs import Output


def copies_of(project: Project, collation: Collation, folder: Path) -> dict[int, Output]:
    """By side, for the editions that have generated ids."""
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
            path, data = (
                folder / f"{stems[side]}.xml",
                copy_with_ids(edition, project.markup("ab"[side])),
            )
            # Nobody named this file, and it may be somebody's work.
            if path.is_file() and digest_of(path) != hashlib.sha256(data).hexdigest():
                raise SettingsError(
                    f"{path} would be overwritten. Remove it, or name another folder."
                )
            copies[side] = Output(path, partial(_write, data))
    return copies


def _stem(path: Path) -> str:
    return Path(path.stem if extension_of(path.name)[1] else path.name).stem


def _write(data: bytes, extension: str, file: BinaryIO) -> None:
    file.write(data)
