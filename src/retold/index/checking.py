"""Checks an index for damage: reads every byte, and compares the catalogue with the segments."""

import numpy as np

from retold.index.catalogue import CATALOGUE, reading
from retold.index.catalogue_checksum import check_catalogue
from retold.index.files import SectionFile
from retold.index.folder import Folder
from retold.model.errors import DamagedError
from retold.runtime.workers import Workers


def check_index(folder: Folder, workers: Workers) -> None:
    with reading(folder.path) as catalogue:
        check_catalogue(catalogue)
        # Opened afresh, so that the headers are read again too.
        snapshot, rows = Folder(folder.path).snapshot_in(catalogue), catalogue.rows()
    workers.map(_check_sections, [opened.file for opened in snapshot.opened.values()], "Checking")
    stored = {
        (opened.segment.lazy_document(number).id, name, number)
        for name, opened in snapshot.opened.items()
        for number in np.flatnonzero(~opened.segment.removed).tolist()
    }
    if stored != {(row.id, row.segment, row.number) for row in rows}:
        raise DamagedError(folder.path / CATALOGUE, "it lists other documents than are stored")


def _check_sections(file: SectionFile) -> None:
    for name in file.sections:
        file.check(name)
