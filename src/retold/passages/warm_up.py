"""Shortens the first run: a helper process compiles the aligner's later kernels meanwhile.

Numba compiles a kernel when it is first called, and one at a time. The kernels from extension on
are half of that work, and the job needs them only once it has compiled the others. So a helper
calls them on a made-up passage, which leaves them in the cache.
"""

import atexit
import threading
from contextlib import suppress
from functools import cache

import numpy as np

from retold.passages.candidates.runs import RUN
from retold.passages.evidence import extension
from retold.passages.evidence.seeded import Seeds, Stretches
from retold.passages.families import sites_of
from retold.passages.joining import join
from retold.passages.presets import DEFAULT
from retold.passages.records import sides_of
from retold.passages.selection import drop_redundant
from retold.passages.similarity import Excerpt, align_tokens, dice
from retold.runtime.exiting import clean_ups
from retold.runtime.kernel import awaits_compiling
from retold.runtime.processes import ProcessDiedError, Processes
from retold.store.segment import Side

_WORDS = 10


@cache
def start_warm_up() -> None:
    """Starts the helper, if the kernels are not in the cache. The job never waits for it."""
    if not awaits_compiling(extension._extend_seeds):
        return
    helper = Processes(1)
    clean_ups.append(helper.close)
    atexit.register(helper.close)

    def compile_kernels() -> None:
        with suppress(ProcessDiedError):  # the job then compiles them itself
            helper.call(call_later_kernels)
        helper.close()

    threading.Thread(target=compile_kernels, daemon=True).start()


def call_later_kernels() -> None:
    """Takes one verbatim copy through the later stages, with the types that a job has."""
    words = np.arange(_WORDS, dtype=np.int32)
    text = Side(words, np.full(_WORDS, 255, np.uint8))
    start, stop = np.array([[0], [_WORDS]])
    a, b = (Stretches(words[[n]], start, start, stop, stop.astype(np.int32)) for n in (1, 0))
    runs = np.zeros(1, RUN)
    runs["length"] = 1
    fragments = extension.extend(Seeds(text, text, a, b, np.arange(2), runs), DEFAULT.extension)
    passages = drop_redundant(join(fragments, DEFAULT.joining), either_side=False)
    excerpt = Excerpt(np.tile(words, 2), np.arange(3) * _WORDS)
    dice(excerpt)
    sites_of(sides_of(passages))
    align_tokens(excerpt)
