"""The settings that an index stores, and the check that a caller's options agree with them."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec
from retold.passages.settings import AlignSettings
from retold.text.settings import TextSettings

SIMILAR_SHINGLE = 5
_Size: TypeAlias = Annotated[int, Meta(ge=1, le=10**9)] | None


class TableSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The sizes of each segment's look-up tables. Left unset, they follow from its data."""

    num_shingle_buckets: Annotated[
        _Size, OptionSpec("How many hash buckets each segment has.", flag=False)
    ] = None
    bloom_capacity: Annotated[
        _Size, OptionSpec("How many shingles to size each segment's Bloom filter for.", flag=False)
    ] = None
    bloom_error: Annotated[
        float,
        Meta(ge=1e-9, lt=1),
        OptionSpec("The Bloom filter's rate of false positives.", flag=False),
    ] = 0.1


class IndexSettings(msgspec.Struct, frozen=True):
    text: TextSettings
    align: AlignSettings
    """Its preset, unit and ngram are fixed. The rest are defaults for queries."""
    tables: TableSettings
    model: str | None = None
    """Under the preset `meaning`, the model's name or folder, or "" for a Python object."""

    @property
    def unit(self) -> str:
        return self.align.symbols

    @property
    def similar_shingle(self) -> int:
        """The length in words of the shingles that `index similar` compares."""
        return (self.align.ngram if self.unit == "word" else None) or SIMILAR_SHINGLE

    def gram(self, unit: str) -> int:
        """Returns the length of the shortest shingle that can be looked up."""
        from retold.passages.presets import preset_for  # opening an index needs no Numba

        return preset_for(self.align if unit == self.unit else AlignSettings()).seeding.shortest

    def fixed(self) -> dict[str, Any]:
        """Returns the options that cannot change, by name. Values of equal effect compare equal."""
        return {
            "preset": self.align.preset,
            "unit": self.unit,
            "ngram": self.gram(self.unit),
            **msgspec.structs.asdict(self.text),
            "normalize_case": self.text.folds_case,
            "stem": self.text.stem_language or "none",
            "stop_words": frozenset(self.text.stop_words),
            **msgspec.structs.asdict(self.tables),
        }

    def refuse_conflicts(self, asked: "IndexSettings", given: Iterable[str]) -> None:
        """Raises if any of the options named in `given` is fixed, and differs in `asked`."""
        stored, wanted = self.fixed(), asked.fixed()
        conflicts = [name for name in stored if name in given and stored[name] != wanted[name]]
        if conflicts:
            made_with = ", ".join(
                _difference(name, stored[name], wanted[name]) for name in conflicts
            )
            raise SettingsError(
                f"The index was made with {made_with}. Leave that out, or make another index."
            )


def _difference(name: str, stored: object, wanted: object) -> str:
    if isinstance(stored, tuple | frozenset | dict):
        return f"{'other' if stored else 'no'} {name}"
    return f"{name} = {stored!r}, not {wanted!r}" if stored is not None else f"no {name}"
