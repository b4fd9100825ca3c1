"""`retold.minhash`."""

from typing import Annotated, Unpack

import msgspec
import numpy as np

from retold.api.options import JobOptions, Options
from retold.duplicates.minhash import PERMUTATIONS, signatures
from retold.model.arrays import UInt32s
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.text.batches import batches
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.shingles import ShingleSettings, shingle_sets


class _Settings(msgspec.Struct):
    permutations: Annotated[int, msgspec.Meta(ge=1, le=65536)]


def minhash(
    documents: Collection, *, permutations: int = PERMUTATIONS, **options: Unpack[JobOptions]
) -> UInt32s:
    """MinHash signatures: a row of `permutations` numbers for each document, in order.

    The share of places in which two rows agree estimates the Jaccard index of their shingles of
    words. Rows made with the same options can be compared, whenever and wherever they were made.
    """
    known = {"permutations", *JobOptions.__annotations__}
    given = Options({"permutations": permutations, **options}, None, known)
    count, shingling = given.settings(_Settings).permutations, given.settings(ShingleSettings)
    rules = WordRules(given.settings(TextSettings), by_script=False)
    readings = Documents(documents, "documents", given.settings(ReadSettings)).readings(lean=True)
    texts = (document.text for document in Intake().admit(readings))
    return np.concatenate(
        given.workers().map(
            lambda batch: signatures(shingle_sets(batch, rules, shingling), count),
            batches(texts, shingling.batch_characters),
        )
    )
