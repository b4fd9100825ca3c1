"""One finished `images` job: its rows, and what there is to say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from retold.duplicates.groups import Groups
from retold.execution.arrays import Flags, Integers
from retold.pictures.album import Album, PictureSettings
from retold.pictures.differences import differences
from retold.pictures.search import Search
from retold.readers.intake import Intake
from retold.reports.duplicates.tables import GroupTable, PairTable, headline, too_many_pairs
from retold.reports.notes import changed_settings, reading_notes
from retold.reports.tables import Columns, InBatches, Schema
from retold.reports.wording import counted, some_of


@dataclass(frozen=True)
class ImagePairTable(InBatches):
    schema: ClassVar[Schema] = {**PairTable.schema, "differences": list[str]}
    run: "ImagesRun"
    table: PairTable

    def __len__(self) -> int:
        return len(self.table)

    def rows(self, numbers: Sequence[int]) -> Columns:
        a, b, _ = self.table.pairs.take(np.array(numbers, int))
        return {**self.table.rows(numbers), "differences": self.run.differences(a, b)}


@dataclass(frozen=True)
class ImagesRun(InBatches):
    schema: ClassVar[Schema] = {
        **GroupTable.schema,
        "differences": list[str],
        "width": int,
        "height": int,
    }
    album: Album
    search: Search
    groups: Groups
    settings: PictureSettings
    has_references: bool
    intake: Intake

    def __len__(self) -> int:
        return len(self.groups.members)

    @cached_property
    def ids(self) -> list[str]:
        return [self.album.sources[row].id for row in self.album.rows.tolist()]

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = np.array(numbers, int)
        members, keepers = self.groups.members[chosen], self.groups.keepers[chosen]
        width, height = self.album.features.size[self.album.rows[members]].T.tolist()
        own = {"differences": self.differences(keepers, members), "width": width, "height": height}
        return {**GroupTable(self.ids, self.groups).rows(numbers), **own}

    def differences(self, a: Integers, b: Integers) -> list[list[str]]:
        first, second = np.minimum(a, b).astype(np.int64), np.maximum(a, b).astype(np.int64)
        rows = self.album.rows[first], self.album.rows[second], self.search.affines(first, second)
        features = self.album.features
        return [
            differences(features, x, y, m) if x != y else [] for x, y, m in zip(*rows, strict=True)
        ]

    @cached_property
    def keep_mask(self) -> Flags:
        keep = np.ones(self.album.inputs, np.bool_)
        keep[self.groups.members[self.groups.dropped]] = False
        return keep[np.argsort(self.album.rows[: self.album.inputs])]

    @cached_property
    def pair_table(self) -> ImagePairTable:
        pairs = self.search.pairs(self.settings.max_pairs)
        if pairs is None:
            raise too_many_pairs(self.settings.max_pairs, self.groups, "picture")
        return ImagePairTable(self, PairTable(self.ids, pairs))

    def html(self) -> str:
        from retold.reports.pictures.gallery import gallery

        return gallery(self)

    def headline(self) -> str:
        references = len(self.ids) - self.album.inputs if self.has_references else None
        return headline(self.groups, self.album.inputs, references, "picture")

    def notes(self) -> list[str]:
        notes = reading_notes(self.intake)
        if others := self.album.others:
            notes.append(f"Passed over {counted(len(others), 'other file')}: {some_of(others)}.")
        return notes

    def settings_used(self) -> dict[str, Any]:
        return {"threshold": self.settings.threshold, **changed_settings(self.settings)}
