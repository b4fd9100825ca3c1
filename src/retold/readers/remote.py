"""Lists and opens inputs that are named by a URL, through fsspec."""

import glob
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from retold.model.errors import InputError, SettingsError
from retold.model.problems import Option
from retold.model.urls import WORK_FOLDER, Url, public_name, redacted
from retold.readers.document import UnreadableError
from retold.readers.paths import HIDDEN
from retold.readers.streams import stream_from

_PROTOCOL = re.compile(r"(\w[\w+-]+::)*\w[\w+-]+://")
_PROTOCOL_AS_FOLDER = re.compile(r"(\w[\w+-]+::)*[a-z][\w+-]+:")
"""Matches what `Path` leaves of a URL's scheme: a component such as "s3:"."""
_IS_CHAIN = re.compile(r"(?:zip|tar|libarchive)://.*::")
SILENT_SECONDS = 120.0
"""How long a web server may send nothing before the download fails."""
_LOCAL = re.compile("(file|local)://")
_WEB = ("http://", "https://")


@dataclass(frozen=True)
class RemoteFile:
    name: str
    """The URL without its secrets."""
    path: str = field(repr=False)
    """Its path within `system`, which is an fsspec file system."""
    system: Any = field(repr=False)
    named_directly: bool
    argument: Url

    @property
    def file_name(self) -> str:
        return urlsplit(self.path).path if self.path.startswith(_WEB) else self.path

    @property
    def status(self) -> tuple[int, str] | None:
        """Its size, and a string that changes when it does.

        None if they are unknown. A web server cannot be relied on for either.
        """
        with suppress(Exception):
            if not self.path.startswith(_WEB):
                return int(self.system.size(self.path)), str(self.system.ukey(self.path))
        return None

    @contextmanager
    def open(self, start: int = 0) -> Iterator[io.BufferedReader]:
        # Not every web server answers requests for a range, so a page is read in one go.
        options = {"block_size": 0} if self.path.startswith(_WEB) else {}
        try:
            file = self.system.open(self.path, "rb", **options)
            if start:
                file.seek(start)
        except Exception as error:  # each store has errors of its own
            raise UnreadableError(_reason(error, self.argument)) from None
        with file:
            yield stream_from(file.read, "the transfer failed", self.argument.address)


def location(argument: str | os.PathLike[str]) -> Path | Url:
    """Return an argument as a `Url` if it is remote, and otherwise as a `Path`."""
    if not isinstance(argument, str) or not _PROTOCOL.match(argument):
        return Path(argument)
    return Path(_LOCAL.sub("", argument, 1)) if _LOCAL.match(argument) else Url(argument)


def local_only(path: Path) -> Path:
    """Return the path, or raise if it is really a URL.

    Writing to it would create local folders that are named after the URL's secrets.
    """
    is_url = any(map(_PROTOCOL_AS_FOLDER.fullmatch, path.parts))
    if is_url and not os.path.isdir(path.parent):  # noqa: PTH112 - unlike Path's, it never raises
        raise SettingsError(
            f"{public_name(str(path))}: only inputs and ",
            Option("work_dir"),
            " may be URLs. Give a local path.",
        )
    return path


def expand_url(url: Url) -> list[RemoteFile]:
    """List the files that a URL stands for. It may name a file, a folder or a glob pattern."""
    address = url.address
    try:
        import fsspec

        system, path = fsspec.url_to_fs(address, **_timeout_options(address))
        # To fsspec a web page is a folder of its links, and a query string is a pattern.
        if path.startswith(_WEB) or system.isfile(path):
            return [RemoteFile(str(url), path, system, True, url)]
        roots = system.glob(path) if glob.has_magic(path) else [path]
        found = {
            file
            for root in roots
            for file in system.find(root)
            if not _is_left_out(file.removeprefix(root)) and not _is_hidden(root, path)
        }
    except ImportError as error:
        is_web = any(scheme in address for scheme in _WEB)
        problem = "web addresses need: pip install 'retold[remote]'" if is_web else f"{error}."
        raise InputError(f"{url}: {problem}") from None
    except Exception as error:
        raise InputError(f"{url}: {_reason(error, url)}.") from None
    if not found:
        raise InputError(f"{url}: no such file or folder.")
    # The rest of a chain, as in `zip://a.txt::b.zip`, says which archive the file is in.
    rest = "".join(address.partition("::")[1:]) if _IS_CHAIN.match(address) else ""
    return [
        RemoteFile(public_name(system.unstrip_protocol(file) + rest), file, system, False, url)
        for file in sorted(found)
    ]


def _timeout_options(address: str) -> dict[str, Any]:
    """Return fsspec options under which a download times out only when the server is silent.

    By default, aiohttp would end any download after five minutes.
    """
    schemes = [scheme.removesuffix("://") for scheme in _WEB if scheme in address]
    if not schemes:
        return {}
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(total=None, sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)
    options = {"client_kwargs": {"timeout": timeout}}
    return options if address.startswith(_WEB) else dict.fromkeys(schemes, options)


def _is_left_out(path_in_folder: str) -> bool:
    names = path_in_folder.split("/")
    return any(HIDDEN.match(name) or WORK_FOLDER.fullmatch(name) for name in names)


def _is_hidden(match: str, pattern: str) -> bool:
    """Return whether a wildcard has matched a name that starts with a dot, as no shell's does."""
    return match.count("/.") > pattern.count("/.") or (match[:1] == "." != pattern[:1])


def _reason(error: BaseException, url: Url) -> str:
    cause = error.__cause__ or error
    if isinstance(cause, FileNotFoundError):
        return "no such file"
    return f"cannot be opened ({redacted(str(cause), url.address)})"
