"""The options that several jobs share, group by group."""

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
    host: Annotated[
        str, Meta(min_length=1), OptionSpec("One beyond this computer needs a token.", "ADDRESS")
    ] = "127.0.0.1"
    port: Annotated[
        int,
        Meta(ge=0, le=65535),
        OptionSpec("0 takes any that is free.", alias="shingle_server_port"),
    ] = 8000
    token: Annotated[
        str | None, OptionSpec("What clients must send. Default: $RETOLD_TOKEN.", "SECRET")
    ] = None
    max_upload_mb: Annotated[
        int, Meta(ge=1, le=700), OptionSpec("The largest request, and the most text in one.")
    ] = 20

    def __post_init__(self) -> None:
        if not all("!" <= character <= "~" for character in self.secret):
            raise SettingsError("A token is ASCII letters, digits and punctuation, without spaces.")

    @property
    def secret(self) -> str:
        """The variable is no default of `token`, since help shows defaults."""
        return os.environ.get("RETOLD_TOKEN", "") if self.token is None else self.token


CONFIG = panel(
    "General", config=OptionSpec("A TOML file of options, which others override.", form="path")
)
THREADS = panel("General", only(declared(ReadSettings), "threads"))
READING = declared(ReadSettings, "Reading") | THREADS
WORDS = declared(TextSettings, "Text")
SCALE = panel(
    "Large jobs",
    memory=OptionSpec(
        "The most to use, such as 8G. A larger job works through files. Default: 60% of all.",
        "SIZE",
        takes="int | str",
    ),
    work_dir=OptionSpec(
        "A folder or URL for such files. A stopped job goes on from them.", "DIR", "place"
    ),
    cluster=OptionSpec("Run on Dask's workers: a scheduler's address, or a client.", "ADDRESS"),
)

_ALIGNING = declared(AlignSettings, "Passages")
PAIR_LIMITS = {name: option for name, option in _ALIGNING.items() if not option.flag}
PASSAGES = without(_ALIGNING, PAIR_LIMITS) | panel(
    "Passages",
    model=OptionSpec(
        "For meaning: a sentence-transformers model. "
        "Default: paraphrase-multilingual-MiniLM-L12-v2.",
        "NAME_OR_FOLDER",
        takes="str | Path | Encoder",
    ),
    ignore=OptionSpec(
        "Template text that never counts, such as an assignment sheet.", form="inputs"
    ),
)
TABLE_SIZES = declared(TableSettings)
STORING = panel(
    "Index",
    data_directory=OptionSpec("The index's folder.", form="path", flag=False),
    document_queue=OptionSpec(
        "What add adds by default: pairs of id and file.",
        takes="Sequence[tuple[str, Path]]",
        flag=False,
    ),
)
LISTENING = declared(Listening, "Listening")
SERVING = LISTENING | panel(
    "Searching",
    read_only=OptionSpec("Let nobody add or remove documents.", kind=bool, default=False),
    keep_queries=OptionSpec(
        "Keep each query as a file, in query_docs inside the index.", kind=bool
    ),
    query_docs=OptionSpec("Keep the queries in this folder instead.", form="path", flag=False),
)
OF_PAIR = PAIR_LIMITS | TABLE_SIZES | STORING | SERVING
"""One file of PAIR's parameters serves every job, and each takes those that it has a use for."""
