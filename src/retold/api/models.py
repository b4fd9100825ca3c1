"""Chooses and loads the sentence model for a call with the preset "meaning"."""

from typing import TYPE_CHECKING

from retold.model.errors import SettingsError
from retold.model.problems import Message, Option
from retold.options.given import Options

if TYPE_CHECKING:
    from retold.meaning.model import Model


def model_for(given: Options, preset: str, stored: str | None = None) -> "Model | None":
    """Return the loaded model, or None if the preset needs none.

    `stored` is the name that an index has recorded. It is "" if the model was a Python object.
    """
    if preset != "meaning":
        given.refuse(["model"], Message("applies only to ", Option("preset", "meaning")))
        return None
    from retold.meaning.model import model_from

    if stored == "" and "model" not in given.values:
        raise SettingsError(
            "The index was made with a model that is a Python object. Pass that as ",
            Option("model"),
            " again.",
        )
    model = model_from(given.values.get("model", stored))
    model.get_ready(given.values.get("threads"))
    return model
