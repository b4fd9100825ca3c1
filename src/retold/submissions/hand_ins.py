"""Joins each student's files into one text, and marks its quotations, references and repeats."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from retold.model.document import Document
from retold.model.problems import Message
from retold.readers.document import Decoded, Notice, Reading, Skipped
from retold.readers.intake import Intake, repeated_id
from retold.submissions.owners import GroupBy, names_a_student, owners_of
from retold.submissions.quotations import Ranges, quotations_in, word_count
from retold.submissions.reference_lists import reference_lists_in
from retold.text.lookalikes import disguised_words
from retold.text.sentences import sentence_starts

_BETWEEN_FILES = "\n\n"
_LEAST_REPEAT = 5


@dataclass
class HandIn:
    """One submission. Its ranges are in code points of `text`."""

    id: str
    text: str = ""
    files: list[str] = field(default_factory=list)
    quotations: Ranges = field(default_factory=list)
    reference_lists: Ranges = field(default_factory=list)
    repeats: Ranges = field(default_factory=list)
    """The sentences that an earlier file has too, as a draft does. They count only once."""
    problems: list[str] = field(default_factory=list)


def hand_ins_of(
    readings: Iterable[Reading], roots: Sequence[str], group_by: GroupBy | None, intake: Intake
) -> list[HandIn]:
    """Groups the files that were read, or skipped, into submissions.

    `roots` are the paths that the user named.
    """
    read, places = list(readings), dict[str, str]()
    documents = list(intake.admit_items(read, Document))
    for document in documents:
        if places.setdefault(document.id, document.place) is not document.place:
            raise repeated_id(document.id, places[document.id], document.place)
    files = [each for each in read if isinstance(each, Document | Skipped)]
    paths = [file.place for file in files]
    owner_of = dict(zip(paths, owners_of(paths, roots, group_by), strict=True))
    id_at = {document.place: document.id for document in documents}
    by_owner = defaultdict(list)
    for each in read:
        file_id = each.id if isinstance(each, Document) else id_at.get(each.place, each.place)
        if each.place in owner_of and not isinstance(each, Decoded):
            by_owner[owner_of[each.place] or file_id].append(each)
    return [_hand_in(name, of_owner) for name, of_owner in by_owner.items()]


def _hand_in(name: str, readings: Sequence[Document | Skipped | Notice]) -> HandIn:
    hand_in, has_several = HandIn(name), len({each.place for each in readings}) > 1
    for each in readings:
        file = each.place.replace("\\", "/").rpartition("/")[2]
        if isinstance(each, Document):
            problems = _append(hand_in, each, file)
        else:
            problems = [
                Message("could not be read: ", each.reason)
                if isinstance(each, Skipped)
                else each.message
            ]
        hand_in.problems += [Message(f"{file}: " * has_several, problem) for problem in problems]
    return hand_in


def _append(hand_in: HandIn, document: Document, file: str) -> list[str]:
    """Adds a file's text and ranges to the submission. Returns the file's problems."""
    text = document.text
    if not any(map(str.isalnum, text)):
        return ["has no text"]
    if file.endswith("_link.html") and names_a_student(file):
        return ["is only a link, which was not followed"]
    earlier = {words for words, _ in _sentences(hand_in.text)}
    hand_in.text += _BETWEEN_FILES * bool(hand_in.text)
    origin, lists = len(hand_in.text), reference_lists_in(text)
    hand_in.text += text
    hand_in.files.append(file)
    quotations = quotations_in(text, document.block_quotations, lists)
    hand_in.reference_lists += [(origin + start, origin + end) for start, end in lists]
    hand_in.quotations += [(origin + start, origin + end) for start, end in quotations]
    repeats = (place for words, place in _sentences(text) if words in earlier) if earlier else ()
    hand_in.repeats += [(origin + start, origin + end) for start, end in repeats]
    disguised = disguised_words(text)
    if disguised:
        return [f"has look-alike letters of another script in {disguised:,} of its words"]
    return []


def _sentences(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yields the text and the range of each sentence that is too long to recur by chance."""
    for start, end in pairwise([0, *sentence_starts(text).tolist(), len(text)]):
        if word_count(text[start:end]) >= _LEAST_REPEAT:
            yield " ".join(text[start:end].split()), (start, end)
