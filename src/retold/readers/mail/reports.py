"""Makes a document of a message. If it is a complaint, finds the reported message inside it.

The forms of complaint are ARF (RFC 5965), XARF, and those of Hotmail and Exim.
"""

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from retold.model.document import Document
from retold.readers.dates import iso_time
from retold.readers.document import UnreadableError
from retold.readers.mail.addresses import first_ip, link_domains, mailboxes
from retold.readers.mail.bodies import Body, body_of, picture_names, word_count
from retold.readers.mail.mime import Part, parsed, starts_with_field, text_of, without_envelope
from retold.readers.plain import WIDE_BOMS, decode

_HOTMAIL_SUBJECT = re.compile(r"complaint about message from (\S*)", re.IGNORECASE)
_HOTMAIL_FIELD = "x-hmxmroriginalrecipient"
_EXIM_COPY = re.compile(rb"^-+ This is a copy of the [^\n]*\n", re.MULTILINE)
_EXIM_IP = re.compile(rb"^\s*Sender IP Address: *(\S*)", re.MULTILINE)
_REDACTED = re.compile(r"\W*(redacted\W*)?", re.IGNORECASE)
_LONGEST_REDACTION = 100
_RECIPIENTS = ("to", "cc", "delivered-to", "x-original-to", "x-apparently-to", "x-rcpt-to")
_USUAL_FIELDS = ("from", "to", "subject", "date", "received", "content-type", "message-id")
_FEW_WORDS, _MAX_LISTED = 100, 50


class _Report(NamedTuple):
    kind: str
    message: Part
    """The message that is reported, or the whole message if it is not a complaint."""
    feedback: Mapping[str, str] = {}
    """What the complaint says about it, under the names of ARF's fields."""


def document_of(data: bytes, name: str) -> Document:
    """Return a document with the reported message's text, and metadata on it and the complaint."""
    data = without_envelope(decode(data, None)[0].encode() if data.startswith(WIDE_BOMS) else data)
    try:
        outer = parsed(data)
        if not starts_with_field(data) or not any(field in outer for field in _USUAL_FIELDS):
            raise UnreadableError("not a mail message: it does not start with a mail's header")
        kind, message, feedback = _report_in(outer)
        body = body_of(message)
        links_and_pictures = _links_and_pictures(body)
        inner = [parsed(part.data) for part in message.leaves() if part.encloses_message]
    except RecursionError:
        raise UnreadableError("a malformed message: its parts nest too deep") from None
    except (ValueError, TypeError, LookupError) as error:
        raise UnreadableError(f"a malformed message ({error})") from None
    senders = mailboxes([*message.fields("from"), feedback.get("original-mail-from", "")])
    recipients = message.fields(*_RECIPIENTS, _HOTMAIL_FIELD)
    recipients += [feedback.get(field, "") for field in ("original-rcpt-to", "removal-recipient")]
    # Spam that was forwarded or bounced has recipients of its own.
    recipients += [field for part in inner for field in part.fields(*_RECIPIENTS)]
    # The topmost Received field was added by our own server. Anybody can forge those below it, and
    # Date.
    text, received = body.text, _time_in(outer.field("received"))
    metadata = {
        "kind": kind,
        "feedback_type": feedback.get("feedback-type", "").lower().partition(" ")[0] or None,
        "source_ip": first_ip(feedback.get("source-ip", "")),
        "subject": message.field("subject") or None,
        "sender": next(iter(senders), None),
        "date": received or _time_in(outer.field("date")),
        "received": received,
        "link_domains": link_domains(text, body.links),
        "recipients": [
            f"{display_name} <{address}>".strip()
            for address, display_name in mailboxes(recipients).items()
        ],
        "sha256": hashlib.sha256(data).hexdigest(),
        **links_and_pictures,
    }
    is_redacted = len(text) < _LONGEST_REDACTION and _REDACTED.fullmatch(text)
    return Document(name, "" if is_redacted else text, metadata, name)


def _links_and_pictures(body: Body) -> dict[str, Any]:
    """Return the links and pictures by which a message with little text can be recognised.

    Other messages get none, to keep their metadata short.
    """
    if not (body.links or body.pictures) or (
        body.is_text_shown and word_count(body.text) > _FEW_WORDS
    ):
        return {}
    return {
        "links": body.links[:_MAX_LISTED],
        "pictures": picture_names(body)[:_MAX_LISTED],
        "is_text_shown": body.is_text_shown,
    }


def _report_in(outer: Part) -> _Report:
    """Work out which form of complaint a message is, and take it apart."""
    parts = list(outer.leaves())
    enclosed = next((_enclosed(part) for part in parts if part.encloses_message), None)
    feedback = next((p for p in parts if p.media_type == "message/feedback-report"), None)
    if feedback is not None or str(outer.get_param("report-type")).lower() == "feedback-report":
        data = b"" if feedback is None else feedback.data
        block = parsed(re.sub(rb"\n(\r?\n)+", b"\n", data))
        fields = {name: ", ".join(block.fields(name)) for name in set(block.keys())}
        if fields.get("feedback-type", "").lower() == "xarf":
            return _xarf(parts, fields)
        return _Report("arf", _last_part(parts, feedback) if enclosed is None else enclosed, fields)
    named = _HOTMAIL_SUBJECT.search(outer.field("subject"))
    if enclosed is not None and (named or _HOTMAIL_FIELD in enclosed):
        return _Report("hotmail", enclosed, {"source-ip": named[1] if named else ""})
    if _HOTMAIL_FIELD in outer:
        return _Report("hotmail-bare", outer)
    prose = parts[0].data if parts and parts[0].media_type == "text/plain" else b""
    if (copy := _EXIM_COPY.search(prose)) and (ip := _EXIM_IP.search(prose, 0, copy.start())):
        fields = {"source-ip": text_of(ip[1], None)}
        return _Report("exim-text", parsed(prose[copy.end() :]), fields)
    return _Report("not-a-report", outer)


def _enclosed(part: Part) -> Part:
    """Parse an enclosed message. If its type says that it is only headers, it has no body."""
    message = parsed(part.data)
    if "header" in part.media_type:
        message.set_payload("")
    return message


def _last_part(parts: list[Part], feedback: Part | None) -> Part:
    """Parse the last part as the reported message, if it follows the feedback part and has headers.

    Some providers send the message there under an arbitrary media type.
    """
    data = without_envelope(parts[-1].data) if feedback in parts[:-1] else b""
    return parsed(data if starts_with_field(data) else b"")


def _xarf(parts: list[Part], fields: dict[str, str]) -> _Report:
    """Take the reported message and its details from the JSON attachment of an XARF complaint."""
    data = next((part.data for part in parts if part.media_type == "application/json"), b"{}")
    document = _lower_keys(json.loads(data))
    # Versions up to 3 have a Report in CamelCase, and version 4 is flat and in snake_case.
    report = _lower_keys(document.get("report", document))
    found = {
        "source-ip": report.get("sourceip") or report.get("sourceidentifier"),
        "original-mail-from": report.get("smtpmailfromaddress") or report.get("smtpfrom"),
        "original-rcpt-to": report.get("smtprcpttoaddress") or report.get("smtpto"),
    }
    fields |= {name: value for name, value in found.items() if isinstance(value, str)}
    for sample in map(_lower_keys, report.get("samples") or report.get("evidence") or ()):
        payload = str(sample.get("payload", "")).encode(errors="replace")
        if sample.get("base64encoded", "evidence" in report):
            payload = base64.b64decode(payload + b"==")
        is_message = sample.get("contenttype") == "message/rfc822"
        if is_message and starts_with_field(without_envelope(payload)):
            return _Report("xarf", parsed(payload), fields)
    return _Report("xarf", Part(), fields)


def _lower_keys(value: object) -> dict[str, Any]:
    items = value.items() if isinstance(value, dict) else ()
    return {key.lower().replace("_", ""): item for key, item in items}


def _time_in(field: str) -> str | None:
    """Return the time in a Date or Received field as ISO 8601 in UTC, or None if it is invalid."""
    with suppress(ValueError, OverflowError):
        time = parsedate_to_datetime(field.rpartition(";")[2])
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        if time > datetime.fromtimestamp(0, UTC):
            return iso_time(time)
    return None
