"""Declares the groups of options that several jobs share. `api/jobs.py` combines them."""

import os
from typing import Annotated

import msgspec
from msgspec import Meta

from retold.index.settings import TableSettings
from retold.model.errors import SettingsError
from retold.model.option import OptionSpec, declared, only, panel, without
from retold.passages.settings import AlignSettings
from retold.readers.document import ReadSettings
from retold.text.settings import TextSettings


class Listening(msgspec.Struct, frozen=True, kw_only=True):
    """Where a server listens, and which requests it accepts."""

    host: Annotated[
        str,
        Meta(min_length=1),
        OptionSpec(
            "The address to listen on. If other computers can reach it, a token is required.",
            "ADDRESS",
        ),
    ] = "127.0.0.1"
    port: Annotated[
        int,
        Meta(ge=0, le=65535),
        OptionSpec("The port to listen on. 0 picks a free one.", alias="shingle_server_port"),
    ] = 8000
    token: Annotated[
        str | None,
        OptionSpec("Require clients to send this secret. Default: $RETOLD_TOKEN.", "SECRET"),
    ] = None
    max_upload_mb: Annotated[
        int,
        Meta(ge=1, le=700),
        OptionSpec("Refuse a request that is larger than this, or holds more text than this."),
    ] = 20

    def __post_init__(self) -> None:
        if not all("!" <= character <= "~" for character in self.secret):
            raise SettingsError("A token is ASCII letters, digits and punctuation, without spaces.")

    @property
    def secret(self) -> str:
        """The token in force: `token`, or else $RETOLD_TOKEN, or else "".

        The variable is read here and not as the default of `token`, since help shows defaults.
        """
        return os.environ.get("RETOLD_TOKEN", "") if self.token is None else self.token


CONFIG = panel(
    "General",
    config=OptionSpec(
        "Read options from this TOML file. Options given directly override it.", form="path"
    ),
)
THREADS = panel("General", only(declared(ReadSettings), "threads"))
READING = declared(ReadSettings, "Reading") | THREADS
WORDS = declared(TextSettings, "Text")
SCALE = panel(
    "Large jobs",
    memory=OptionSpec(
        "The memory budget, such as 8G. A job that needs more keeps its data in work files. "
        "Default: 60% of all memory.",
        "SIZE",
        takes="int | str",
    ),
    work_dir=OptionSpec(
        "Keep work files in this folder or URL, so that a stopped job can resume from them.",
        "DIR",
        "place",
    ),
    cluster=OptionSpec(
        "Run on a Dask cluster. Give the scheduler's address, or in Python a client.", "ADDRESS"
    ),
)

_ALIGNING = declared(AlignSettings, "Passages")
PAIR_LIMITS = {name: option for name, option in _ALIGNING.items() if not option.flag}
"""The aligner's options that come from the PAIR tool. They have keywords but no flags."""
PASSAGES = without(_ALIGNING, PAIR_LIMITS) | panel(
    "Passages",
    model=OptionSpec(
        "The sentence-transformers model for the meaning preset. "
        "Default: paraphrase-multilingual-MiniLM-L12-v2.",
        "NAME_OR_FOLDER",
        takes="str | Path | Encoder",
    ),
    ignore=OptionSpec(
        "Never count the text of these documents as a match, such as an assignment sheet.",
        form="inputs",
    ),
)
TABLE_SIZES = declared(TableSettings)
INDEX_STORAGE = panel(
    "Index",
    data_directory=OptionSpec("The index's folder.", form="path", flag=False),
    document_queue=OptionSpec(
        "The documents to add when add is given none, as pairs of id and file.",
        takes="Sequence[tuple[str, Path]]",
        flag=False,
    ),
)
LISTENING = declared(Listening, "Listening")
SERVING = LISTENING | panel(
    "Searching",
    read_only=OptionSpec("Refuse requests to add or remove documents.", kind=bool, default=False),
    keep_queries=OptionSpec(
        "Save each query as a file, in the folder query_docs inside the index.", kind=bool
    ),
    query_docs=OptionSpec("Save each query as a file in this folder.", form="path", flag=False),
)
PAIR_PARAMETERS = PAIR_LIMITS | TABLE_SIZES | INDEX_STORAGE | SERVING
"""Every job accepts a settings file with any of these, and ignores those that it does not use. So
one file of PAIR's parameters serves all jobs."""
