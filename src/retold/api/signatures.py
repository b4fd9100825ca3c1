"""`retold.minhash`: computes MinHash signatures for callers to store or compare."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np

from retold.api import jobs
from retold.duplicates.minhash import signatures
from retold.model.arrays import UInt32s
from retold.options.given import Options
from retold.options.keywords import takes
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.text.batches import batches
from retold.text.rules import WordRules
from retold.text.settings import ShingleSettings, TextSettings
from retold.text.shingles import shingle_sets

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.MINHASH)
def minhash(documents: Collection, **options: Unpack[typed.Minhash]) -> UInt32s:
    """Compute a MinHash signature for each document, to store or to compare yourself.

    Returns an array with a row of `permutations` numbers for each document, in order. The share of
    places in which two rows agree estimates the Jaccard index of the documents' shingles. Rows made
    with the same options can be compared, whenever and wherever they were made.
    """
    given = Options(options, jobs.MINHASH)
    count, shingling = given["permutations"], given.settings(ShingleSettings)
    rules = WordRules(given.settings(TextSettings), by_script=False)
    inputs = Documents(documents, "documents", given.settings(ReadSettings))
    given.refuse_unused_reading(inputs)
    texts = (document.text for document in Intake().admit(inputs.readings(skip_metadata=True)))
    return np.concatenate(
        given.workers().map(
            lambda batch: signatures(shingle_sets(batch, rules, shingling), count),
            batches(texts, shingling.batch_characters),
        )
    )
