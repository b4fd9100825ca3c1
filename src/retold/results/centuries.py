"""Tells the user when the century of two-digit years had to be guessed."""

from retold.model.arrays import Int64s
from retold.passages.chronology import dated_by
from retold.passages.corpus import Corpus
from retold.readers.date_columns import decades_in, settles_century
from retold.readers.dates import has_short_year, iso_day, meanings_in, written_date
from retold.results.wording import shortened

_LONGEST_DATE = 40


def century_notes(corpus: Corpus, documents: Int64s, field: str = "date") -> list[str]:
    """Return a note if these ascending documents have a two-digit year that nothing settles."""
    for among in (corpus.inputs, corpus.references or range(0)):
        chosen = documents[(documents >= among.start) & (documents < among.stop)]
        for document in corpus.segments.documents(chosen):
            meanings = meanings_in(metadata := dated_by(document.metadata, field))
            if settles_century(meanings):
                break
            if has_short_year(meanings):
                if _has_full_year(corpus, among, field):
                    break
                written = shortened(written_date(metadata), _LONGEST_DATE)
                year = iso_day(next(iter(meanings.values())))[:4]
                return [
                    "The dates have years of two digits, and none shows the century. It is a guess "
                    f"that {document.id} ({written}) is from {year}. Write one year in full."
                ]
    return []


def _has_full_year(corpus: Corpus, among: range, field: str) -> bool:
    if corpus.index and among is corpus.references:
        return any(decades_in(each.segment.date_evidence) for each in corpus.index)
    records = corpus.segments.records(among)
    return any(settles_century(meanings_in(dated_by(metadata, field))) for _, metadata in records)
