"""Finds a sentence-transformers model on disk, downloads it once if need be, and loads it."""

import importlib.util
import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from retold.model.errors import RetoldError, SettingsError, missing_extra
from retold.model.problems import Message, Option, advice

DEFAULT_MODEL = "paraphrase-multilingual-MiniLM-L12-v2"
_DEFAULT_PUBLISHER = "sentence-transformers"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
# Download no code, no pickles, and none of the model's copies for other runtimes.
_FILES = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "*.safetensors"],
    "ignore_patterns": ["onnx/*", "openvino/*"],
}
_PLAIN_MODULE = re.compile(
    r"sentence_transformers\.[\w.]*\b(Transformer|Pooling|Dense|Normalize|StaticEmbedding)"
)
_TRY_ANOTHER_MODEL = advice(" ", Option("model"), " takes another model's name, or its folder.")
_log = logging.getLogger("retold")


class _Module(msgspec.Struct):
    type: str


def has_extra() -> bool:
    """Whether sentence-transformers is installed. It is not imported, which takes seconds."""
    return importlib.util.find_spec("sentence_transformers") is not None


def expect_extra() -> None:
    """Raises, with the command to install it, if sentence-transformers is missing."""
    with missing_extra("meaning", Option("preset", "meaning")):
        if not has_extra():
            raise ModuleNotFoundError(name="sentence-transformers")


def canonical_name(name: str) -> str:
    """A name for the same model from any working directory: a folder becomes an absolute path."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def folder_of(name: str) -> Path:
    """The folder with the model's files. A model named on Hugging Face is downloaded if need be."""
    if Path(name).is_dir():
        return Path(name)
    if not _HUB_NAME.fullmatch(name):
        raise SettingsError(f"{name}: there is no model in such a folder.", _TRY_ANOTHER_MODEL)
    import huggingface_hub as hub

    repository = name if "/" in name else f"{_DEFAULT_PUBLISHER}/{name}"
    with suppress(OSError):
        folder = Path(hub.snapshot_download(repository, local_files_only=True, **_FILES))
        if _looks_complete(folder):
            return folder
    size = " (about 480 MB)" if repository.endswith(DEFAULT_MODEL) else ""
    _log.warning(
        "Downloading the model %s%s from Hugging Face to %s. "
        "This happens once, and no text is sent.",
        repository,
        size,
        hub.constants.HF_HUB_CACHE,
    )
    try:
        return Path(hub.snapshot_download(repository, **_FILES))
    except Exception as error:  # the hub's errors, and those of the HTTP library that it uses
        raise RetoldError(
            f"Cannot download the model {repository}: {_first_line(error)}. "
            "Check its name and the connection.",
            _TRY_ANOTHER_MODEL,
        ) from None


def _looks_complete(folder: Path) -> bool:
    """Whether a cached download has its weights and its tokenizer.

    An interrupted download leaves a folder too, in which files are missing but none is truncated.
    """
    needed = [["*.safetensors"], ["tokenizer.json", "vocab.*", "*.model"]]
    return all(any(any(folder.rglob(pattern)) for pattern in either) for either in needed)


def load(folder: Path, threads: int | None) -> Any:
    """Loads the model in `folder`, on a GPU if there is one."""
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer

    if threads:
        torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    try:
        _refuse_code(folder)
        return SentenceTransformer(str(folder), local_files_only=True, trust_remote_code=False)
    except Exception as error:  # a foreign folder can make it fail in any way
        raise RetoldError(
            Message(f"{folder}: cannot load a model: {_first_line(error)}.", _TRY_ANOTHER_MODEL)
        ) from None


def _refuse_code(folder: Path) -> None:
    """Raises if the model names any class but the library's standard modules.

    The library may import the classes that a folder names, even without `trust_remote_code`.
    """
    listing = folder / "modules.json"
    for module in (
        msgspec.json.decode(listing.read_bytes(), type=list[_Module]) if listing.exists() else ()
    ):
        if not _PLAIN_MODULE.fullmatch(module.type):
            raise ValueError(f"it needs code of its own ({module.type}), which retold does not run")


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].split(". ")[0].rstrip(".")
