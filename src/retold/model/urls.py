"""Keeps the secrets in URLs out of ids, messages and stored files.

A password or a signature only grants access, so it is left out. A user name or a token may
also choose the file, as in `/download?token=…`, so a digest stands in for those:

    https://ann:pw@host/a.txt?v=2&token=abc  →  https://~<digest>@host/a.txt?v=2
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

WORK_FOLDER = re.compile(r"retold-work-[\da-f]{16}")
"""The name of a large job's folder, which is never read as an input."""
# The scheme and its slashes. One slash is allowed, since a `Path` collapses a URL's two.
_SCHEME = r"[A-Za-z][\w+-]{1,30}:[/\\]/?"
_URL_IN_TEXT = re.compile(rf"(?<![\w+-]){_SCHEME}\S*[^\s.,:;'\")>]")
_NEXT_IN_CHAIN = re.compile(rf"::(?={_SCHEME})")
_PARTS = re.compile(
    rf"(?P<opening>{_SCHEME})"
    # People leave /, ? and # in a password unescaped. So what follows a colon is taken for a
    # password unless it is a port number.
    r"(?:(?P<user_info>[^/?#]*|[^/?#:\[]*:(?!\d*(?:[/?#]|$))[^@]*(?:@[^/?#]*)?)@)?"
    r"(?P<rest>.*)",
    re.DOTALL,
)
_PARAMETER = re.compile(r"([?&;#])([^?&;#=/]*)(?:=([^&#]*))?")
_WEB = ("http", "https")
# In these schemes, what comes before the @ is a repository, or a path and a revision.
_SCHEMES_WITHOUT_USER = ("github", "git")
_IN_EXAMPLES = "://:password@host:"

# Signed URLs. Each key is a parameter that identifies a signing scheme, and its value matches all
# the parameters of that scheme.
_SIGNATURES = {
    "x-amz-signature": "x-amz-.*",
    "x-goog-signature": "x-goog-.*",
    "awsaccesskeyid": "awsaccesskeyid|signature|expires|x-amz-.*",
    "googleaccessid": "googleaccessid|signature|expires",
    "key-pair-id": "key-pair-id|signature|expires|policy",
    "sv": "sig|s[vrpetis]|s(rt|pr|ip|dd|es|cid|[ad]?u?oid)|sk(oid|tid|[tesv])|rsc[cdelt]",
    "signature": "signature|expires?|expiry|exp",
    "sig": "sig|expires?|expiry|exp",
}
_PASSWORD = re.compile(r"(.*[-_.])?(pass|pwd?)|.*pass(word|wd|phrase|code)")
_TOKEN = re.compile(
    r".*(token|secret|signature|credential|session|accesskey).*|.*key"
    r"|(.*[-_.])?(auth|authorization|sig|hmac|jwt|bearer|ticket|sas|sid)|code"
)
_RANDOM = re.compile(r"(?=[a-z]{,19}\d)(?=\d{,19}[a-z])[a-z\d]{20}", re.IGNORECASE | re.ASCII)
_DIGEST = re.compile(r"~[\da-f]{12}")
# The digest is slow on purpose, since a token may be short enough to guess.
_DIGEST_ROUNDS = 20_000
_MIN_MASKED_LENGTH = 4


class _SplitUrl(NamedTuple):
    """A URL taken apart: its scheme, the rest without secrets, and the secrets that were in it."""

    opening: str
    rest: str
    passwords: list[str]
    tokens: list[str]


def public_name(url: str) -> str:
    """The URL without its secrets, for ids and messages.

    It stays the same when a file is signed anew, and differs for different files.
    """
    return "::".join(
        link.opening + (f"{_digest(*link.tokens)}@" if link.tokens else "") + link.rest
        for link in _chain(url, guess=True)
    )


def holds_password(url: str) -> bool:
    """Whether the URL contains a password or a signature."""
    return "://" in url and any(link.passwords for link in _chain(url, guess=False))


def without_credentials(url: str) -> str:
    """The URL without its secrets, for a link that should still lead to its page.

    Unlike `public_name`, it adds no digest and keeps values that merely look random.
    """
    return "::".join(link.opening + link.rest for link in _chain(url, guess=False))


def redacted(message: str, url: str = "") -> str:
    """`message` with each URL replaced by its public name.

    The secrets of `url` are also masked where they stand alone, since a library may quote bits of
    the URL that it was given.
    """
    message = message.replace(url, public_name(url))
    message = _URL_IN_TEXT.sub(lambda found: public_name(found[0]), message)
    for link in _chain(url, guess=True):
        for secret in sorted({*link.passwords, *link.tokens}, key=len, reverse=True):
            if len(secret) >= _MIN_MASKED_LENGTH and secret not in link.rest:
                message = message.replace(secret, "***").replace(unquote(secret), "***")
    return message


def _chain(url: str, guess: bool) -> Iterator[_SplitUrl]:
    """Splits the secrets from each link of an fsspec chain, such as `zip://a.txt::https://h/b.zip`.

    Only the last link has a host, and so only it can have secrets.
    """
    *inner, last = _NEXT_IN_CHAIN.split(url)
    yield from (_SplitUrl("", link, [], []) for link in inner)
    yield _split_secrets(last, guess)


def _split_secrets(url: str, guess: bool) -> _SplitUrl:
    """Splits the secrets from one URL. With `guess`, long random values count as tokens too."""
    parts = _PARTS.fullmatch(url)
    scheme = url.partition(":")[0].lower()
    if not parts or scheme in _SCHEMES_WITHOUT_USER or url.startswith(scheme + _IN_EXAMPLES):
        return _SplitUrl("", url, [], [])
    rest, passwords, tokens = _split_parameters(parts["rest"], guess)
    if parts["user_info"] is not None:
        user, colon, password = parts["user_info"].partition(":")
        if colon or (scheme in _WEB and not _DIGEST.fullmatch(user)):
            passwords.append(password)
            tokens = [user, *tokens] if user else tokens
        else:  # such as the container in abfs://container@account
            rest = f"{user}@{rest}"
    return _SplitUrl(parts["opening"], rest, passwords, tokens)


def _split_parameters(address: str, guess: bool) -> tuple[str, list[str], list[str]]:
    """Returns the address without its secret parameters, then the passwords, then the tokens."""
    first = re.search("[?;#]|$", address)  # before it, an & is part of a file's name
    found = list(_PARAMETER.finditer(address, first.start() if first else 0))
    names = [unquote(parameter[2]).lower() for parameter in found]
    signatures = [pattern for mark, pattern in _SIGNATURES.items() if mark in names]
    if "sig" not in names and not any(name.endswith("signature") for name in names):
        signatures = []
    passwords, tokens, kept, end = [], [], "", 0
    for parameter, name in zip(found, names, strict=True):
        mark, value = parameter[1], parameter[2] if parameter[3] is None else parameter[3]
        kept, end = kept + address[end : parameter.start()], parameter.end()
        is_named = parameter[3] is not None
        if any(re.fullmatch(pattern, name) for pattern in signatures) or (
            is_named and _PASSWORD.fullmatch(name)
        ):
            passwords.append(value)
        elif (is_named and _TOKEN.fullmatch(name)) or _holds_secret(unquote(value), guess):
            tokens.append(value)
        else:
            is_now_first = mark == "&" and "?" not in kept and "?" in address
            kept += "?" + parameter[0][1:] if is_now_first else parameter[0]
    return kept + address[end:], passwords, tokens


def _holds_secret(value: str, guess: bool) -> bool:
    """Whether a value is secret under any name: a long random string, or a URL with credentials."""
    if guess and _RANDOM.search(value):
        return True
    if not (inner := _PARTS.fullmatch(value)):
        return False
    names = [unquote(each[2]).lower() for each in _PARAMETER.finditer(value)]
    return ":" in (inner["user_info"] or "") or any(
        _TOKEN.fullmatch(name) or _PASSWORD.fullmatch(name) for name in names
    )


@lru_cache(1024)
def _digest(*tokens: str) -> str:
    # A library may quote the same URL with other escapes.
    joined = "\0".join(map(unquote, tokens)).encode(errors="backslashreplace")
    return "~" + hashlib.pbkdf2_hmac("sha256", joined, b"retold", _DIGEST_ROUNDS, 6).hex()


@dataclass(frozen=True, repr=False)
class Url:
    """A URL that prints as its public name, so that it cannot leak secrets into a message."""

    address: str
    """It may hold secrets, so it is only for opening."""

    def __repr__(self) -> str:
        return public_name(self.address)
