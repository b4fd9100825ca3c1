"""Lets ZIP and tar archives be read as if they were folders.

No member is ever written to disk under its own name, so a path such as `../x` can do no harm.
"""

import io
import re
import secrets
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from retold.model.errors import refusal
from retold.model.problems import Limit, Message
from retold.readers.document import MEGABYTE, ReadSettings, Skipped, UnreadableError
from retold.readers.paths import HIDDEN, InputFile, as_id
from retold.readers.remote import RemoteFile
from retold.readers.streams import COMPRESSIONS, chunks, decompressed, joined_ranges, stream_from

_MAX_NESTING = 3
_EXTENSION = re.compile(r"\.(?:zip|tar(?P<long>\.\w+)?|t(?P<short>gz|xz|bz2|zst))$", re.IGNORECASE)
"""Matches an archive's extension. `long` is the ".gz" of ".tar.gz", `short` the "gz" of ".tgz"."""
_MIN_COUNTED_BYTES = 10_000
"""Every member counts as at least this many bytes, so the size limit also bounds their number."""
_CACHED_ARCHIVES = 8
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)
"""The exceptions that `zipfile` raises for a damaged archive."""


class _Item(NamedTuple):
    """One entry in an archive's listing."""

    path: str
    size: int
    problem: str = ""
    """Why it cannot be read, or "" if it can."""
    start: int = 0
    """For a member of a tar, its offset in the temporary file that holds the unpacked data."""


@dataclass(frozen=True)
class _Archive:
    """All that is needed to open an archive. It is also the key in the cache of open archives."""

    file: "InputFile | RemoteFile | Member"
    folder: Path
    """The folder that a relative path starts from."""
    version: str
    """Changes when the file does, so that a changed archive is not served from the cache."""
    max_bytes: int


@dataclass(frozen=True)
class Member:
    """A file in an archive. Any process that can reach the archive can open it."""

    archive: _Archive
    number: int
    """Its index in the archive's listing."""
    path: str
    """Its path inside the archive. A repeated path gets " (2)" and so on, to make it unique."""
    file_name: str
    size: int
    named_directly = False

    @property
    def name(self) -> str:
        return f"{self.archive.file.name}/{self.path}"

    @property
    def outermost(self) -> InputFile | RemoteFile:
        """The real file that holds this member, through any nested archives."""
        file = self.archive.file
        return file.outermost if isinstance(file, Member) else file

    @property
    def short_name(self) -> str:
        file = self.archive.file
        return f"{file.name if isinstance(file, RemoteFile) else file.short_name}/{self.path}"

    @property
    def status(self) -> tuple[int, str]:
        """Its size, and a string that changes when the archive does."""
        return self.size, self.archive.version

    def open(self) -> AbstractContextManager[io.BufferedReader]:
        with _as_unreadable():
            return _opened(self.archive).open(self.number)


def is_archive(file_name: str) -> bool:
    found = _EXTENSION.search(file_name)
    return bool(found and (not found["long"] or found["long"].lower() in COMPRESSIONS))


def members_of(
    file: InputFile | RemoteFile, folder: Path, settings: ReadSettings
) -> list[Member | Skipped]:
    """List an archive's files in sorted order, including those of the archives inside it.

    Hidden files are left out, and what cannot be read is listed as `Skipped`. An archive that the
    user named and that has no readable member raises an error.
    """
    max_bytes, total = settings.max_archive_mb * MEGABYTE, 0

    def list_members(file: InputFile | RemoteFile | Member, depth: int) -> list[Member | Skipped]:
        nonlocal total
        if depth > _MAX_NESTING:
            raise UnreadableError(f"archives nested more than {_MAX_NESTING} deep; unpack it")
        version = str(file.status or secrets.token_hex(8))
        archive = _Archive(file, folder.absolute(), version, max_bytes)
        with _as_unreadable():
            items = _opened(archive).items
        total += sum(max(item.size, _MIN_COUNTED_BYTES) for item in items)
        if total > max_bytes:
            raise _TooLargeError(max_bytes)
        found: list[Member | Skipped] = []
        seen: Counter[str] = Counter()
        parts_of_item = [
            [part for part in item.path.split("/") if part not in ("", ".")] for item in items
        ]
        for number in sorted(range(len(items)), key=parts_of_item.__getitem__):
            item, parts = items[number], parts_of_item[number]
            if not parts or any(HIDDEN.match(part) and part != ".." for part in parts):
                continue
            seen[path := as_id("/".join(parts))] += 1
            path += f" ({seen[path]})" if seen[path] > 1 else ""
            member = Member(archive, number, path, parts[-1], item.size)
            try:
                if item.problem:
                    raise UnreadableError(item.problem)
                found += (
                    list_members(member, depth + 1) if is_archive(member.file_name) else [member]
                )
            except UnreadableError as error:
                found.append(Skipped(member.name, str(error)))
        return found

    try:
        found = list_members(file, depth=1)
    except (UnreadableError, _TooLargeError) as error:
        found = [Skipped(file.name, str(error))]
    if file.named_directly and not any(isinstance(entry, Member) for entry in found):
        empty = f"{file.name}: the archive holds no files (hidden ones are left out)."
        raise refusal(found[0] if found else empty)
    return found


class _TooLargeError(Exception):
    """The unpacked size passed the limit, which is its one argument, in bytes.

    It is not an `UnreadableError`, which would skip only the nested archive where the limit was
    passed. The whole outermost archive must be refused.
    """

    def __str__(self) -> str:
        limit = Limit("max_archive_mb", self.args[0] // MEGABYTE, "MB")
        return Message("unpacked, it is larger than ", limit)


class _Zip:
    def __init__(self, file: Path | IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(file)
        self._members = [member for member in self._zip.infolist() if not member.is_dir()]
        self.items = [_Item(_path_of(m), m.file_size, _problem_of(m)) for m in self._members]

    def open(self, number: int) -> io.BufferedReader:
        return stream_from(self._zip.open(self._members[number]).read, "damaged in its archive")


class _Tar:
    """An open tar archive.

    A tar can only be read from its start, so its files are copied end to end into one temporary
    file, from which they can be read in any order.
    """

    def __init__(self, stream: IO[bytes], max_bytes: int) -> None:
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        self.items: list[_Item] = []
        files: dict[str, _Item] = {}
        counted = 0
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as tar:
            for member in tar:
                if (counted := counted + max(member.size, _MIN_COUNTED_BYTES)) > max_bytes:
                    raise _TooLargeError(max_bytes)
                if member.isfile() and (data := tar.extractfile(member)):
                    files[member.name] = _Item(member.name, member.size, "", self._copy.tell())
                    self._copy.writelines(chunks(data, None))
                    self.items.append(files[member.name])
                elif member.islnk() and member.linkname in files:
                    self.items.append(files[member.linkname]._replace(path=member.name))
                elif not member.isdir():
                    self.items.append(_Item(member.name, 0, "a link or a special file"))

    def open(self, number: int) -> io.BufferedReader:
        item = self.items[number]
        return joined_ranges(self._copy, [(item.start, item.size)])


class _StrictHeader(tarfile.TarInfo):
    """A tar header that raises an error when it is missing or damaged.

    `tarfile` itself takes such a header for the end of the archive, and says nothing.
    """

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> "_StrictHeader":
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


@lru_cache(_CACHED_ARCHIVES)
def _opened(archive: _Archive) -> _Zip | _Tar:
    file, name = archive.file, _EXTENSION.search(archive.file.file_name)
    assert name
    is_zip = name[0].lower() == ".zip"
    path = archive.folder / file.path
    if is_zip and isinstance(file, InputFile):
        return _Zip(path)
    with path.open("rb") if isinstance(file, InputFile) else file.open() as stream:
        if is_zip:
            return _Zip(_copy_of(stream, archive.max_bytes))
        compression = COMPRESSIONS.get((name["long"] or f".{name['short']}").lower())
        return _Tar(decompressed(stream, compression) if compression else stream, archive.max_bytes)


def _copy_of(stream: IO[bytes], max_bytes: int) -> IO[bytes]:
    """Copy a stream to a temporary file, because `zipfile` needs to seek."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as its archive is cached
    for chunk in chunks(stream, None):
        copy.write(chunk)
        if copy.tell() > max_bytes:
            raise _TooLargeError(max_bytes)
    return copy


def _path_of(member: zipfile.ZipInfo) -> str:
    path = member.filename.replace("\\", "/")
    # macOS writes names in UTF-8 without the flag that says so.
    with suppress(UnicodeError):
        # Bit 0x800 marks a UTF-8 name; without it, `zipfile` decodes the name as CP437.
        return path if member.flag_bits & 0x800 else path.encode("cp437").decode()
    return path


def is_encrypted(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & 1)


def has_usual_compression(member: zipfile.ZipInfo) -> bool:
    """Return whether a member is stored or deflated.

    Only with these methods does `zipfile` stop unpacking at the member's stated size.
    """
    return member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _problem_of(member: zipfile.ZipInfo) -> str:
    """Return why a ZIP member cannot be read, or "" if it can."""
    if is_encrypted(member):
        return "encrypted; unpack the archive first"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "a link or a special file"
    if not has_usual_compression(member):
        return "packed by a rare method; unpack the archive first"
    return ""


@contextmanager
def _as_unreadable() -> Iterator[None]:
    """Turn the errors of reading an archive into `UnreadableError`."""
    try:
        yield
    except (*ZIP_DAMAGE, tarfile.TarError) as error:
        raise UnreadableError(f"not an archive, or one damaged or cut short ({error})") from None
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from None
