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

USUAL_MODEL = "paraphrase-multilingual-MiniLM-L12-v2"
_USUAL_PUBLISHER = "sentence-transformers"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
# No code, no pickles, and none of the copies for other runtimes.
_FILES = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "*.safetensors"],
    "ignore_patterns": ["onnx/*", "openvino/*"],
}
_PLAIN_MODULE = re.compile(
    r"sentence_transformers\.[\w.]*\b(Transformer|Pooling|Dense|Normalize|StaticEmbedding)"
)
_ANOTHER = advice(" ", Option("model"), " takes another model's name, or its folder.")
_log = logging.getLogger("retold")


class _Module(msgspec.Struct):
    type: str


def has_extra() -> bool:
    """Without importing it, which takes seconds."""
    return importlib.util.find_spec("sentence_transformers") is not None


def expect_extra() -> None:
    with missing_extra("meaning", Option("preset", "meaning")):
        if not has_extra():
            raise ModuleNotFoundError(name="sentence-transformers")


def lasting_name(name: str) -> str:
    """One that means the same model from any working directory."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def folder_of(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    if not _HUB_NAME.fullmatch(name):
        raise SettingsError(f"{name}: there is no model in such a folder.", _ANOTHER)
    import huggingface_hub as hub

    repository = name if "/" in name else f"{_USUAL_PUBLISHER}/{name}"
    with suppress(OSError):
        folder = Path(hub.snapshot_download(repository, local_files_only=True, **_FILES))
        if _looks_whole(folder):
            return folder
    size = " (about 480 MB)" if repository.endswith(USUAL_MODEL) else ""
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
            _ANOTHER,
        ) from None


def _looks_whole(folder: Path) -> bool:
    """A download that was cut short leaves a folder too. Each file in it is whole."""
    needed = [["*.safetensors"], ["tokenizer.json", "vocab.*", "*.model"]]
    return all(any(any(folder.rglob(pattern)) for pattern in either) for either in needed)


def load(folder: Path, threads: int | None) -> Any:
    """On a GPU, if there is one."""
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
            Message(f"{folder}: cannot load a model: {_first_line(error)}.", _ANOTHER)
        ) from None


def _refuse_code(folder: Path) -> None:
    """The library may import the classes that a folder names, even without `trust_remote_code`."""
    listing = folder / "modules.json"
    for module in (
        msgspec.json.decode(listing.read_bytes(), type=list[_Module]) if listing.exists() else ()
    ):
        if not _PLAIN_MODULE.fullmatch(module.type):
            raise ValueError(f"it needs code of its own ({module.type}), which retold does not run")


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].split(". ")[0].rstrip(".")
