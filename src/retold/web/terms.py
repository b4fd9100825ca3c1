"""How a server words a next step for its clients."""

import json

import msgspec

from retold.model.problems import Command, Option, Phrase, worded
from retold.web.messages import Asking

_FIELDS = {name for kind in Asking.__subclasses__() for name in kind.__struct_fields__}


def in_request(named: Option | Command) -> str | None:
    """A client can set a request's fields, or ask whoever runs the server for more room."""
    if isinstance(named, Option) and named.name in _FIELDS:
        return f'"{named.name}"' + ("" if named.value is None else f": {json.dumps(named.value)}")
    return Phrase("the server's setting max_upload_mb") if named.name == "max_upload_mb" else None


encoded = msgspec.json.Encoder(enc_hook=lambda value: worded(value, in_request)).encode
"""An answer as JSON, with its messages in those terms."""
