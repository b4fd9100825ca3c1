"""ZIP and tar archives as folders. No member is ever written to disk under its own name."""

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
from retold.readers.streams import COMPRESSIONS, chunks, decompressed, joined_ranges, pulled

_MOST_NESTING = 3
_NAME = re.compile(r"\.(?:zip|tar(?P<long>\.\w+)?|t(?P<short>gz|xz|bz2|zst))$", re.IGNORECASE)
_LEAST_COUNTED = 10_000
"""Bytes for each member, so that the limit of size also bounds their number."""
_ARCHIVES_HELD = 8
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class _Item(NamedTuple):
    path: str
    size: int
    fault: str = ""
    start: int = 0
    """In a tar's unpacked copy."""


@dataclass(frozen=True)
class _Archive:
    file: "InputFile | RemoteFile | Member"
    folder: Path
    """What a relative path starts from."""
    stamp: str
    """Differs if the file does."""
    most_bytes: int


@dataclass(frozen=True)
class Member:
    """A file in an archive. Any process that can reach the archive can open it."""

    archive: _Archive
    number: int
    path: str
    """Unique in its archive."""
    file_name: str
    size: int
    named_directly = False

    @property
    def name(self) -> str:
        return f"{self.archive.file.name}/{self.path}"

    @property
    def outermost(self) -> InputFile | RemoteFile:
        file = self.archive.file
        return file.outermost if isinstance(file, Member) else file

    @property
    def short_name(self) -> str:
        file = self.archive.file
        return f"{file.name if isinstance(file, RemoteFile) else file.short_name}/{self.path}"

    @property
    def status(self) -> tuple[int, str]:
        return self.size, self.archive.stamp

    def open(self) -> AbstractContextManager[io.BufferedReader]:
        with _explained():
            return _opened(self.archive).open(self.number)


def is_archive(file_name: str) -> bool:
    found = _NAME.search(file_name)
    return bool(found and (not found["long"] or found["long"].lower() in COMPRESSIONS))


def members_of(
    file: InputFile | RemoteFile, folder: Path, settings: ReadSettings
) -> list[Member | Skipped]:
    """With those of the archives inside it, in sorted order."""
    most, total = settings.max_archive_mb * MEGABYTE, 0

    def listed(file: InputFile | RemoteFile | Member, depth: int) -> list[Member | Skipped]:
        nonlocal total
        if depth > _MOST_NESTING:
            raise UnreadableError(f"archives nested more than {_MOST_NESTING} deep; unpack it")
        stamp = str(file.status or secrets.token_hex(8))
        archive = _Archive(file, folder.absolute(), stamp, most)
        with _explained():
            items = _opened(archive).items
        total += sum(max(item.size, _LEAST_COUNTED) for item in items)
        if total > most:
            raise _TooLargeError(most)
        found: list[Member | Skipped] = []
        seen: Counter[str] = Counter()
        steps_of = [[step for step in i.path.split("/") if step not in ("", ".")] for i in items]
        for number in sorted(range(len(items)), key=steps_of.__getitem__):
            item, steps = items[number], steps_of[number]
            if not steps or any(HIDDEN.match(step) and step != ".." for step in steps):
                continue
            seen[path := as_id("/".join(steps))] += 1
            path += f" ({seen[path]})" if seen[path] > 1 else ""
            member = Member(archive, number, path, steps[-1], item.size)
            try:
                if item.fault:
                    raise UnreadableError(item.fault)
                found += listed(member, depth + 1) if is_archive(member.file_name) else [member]
            except UnreadableError as error:
                found.append(Skipped(member.name, str(error)))
        return found

    try:
        found = listed(file, depth=1)
    except (UnreadableError, _TooLargeError) as error:
        found = [Skipped(file.name, str(error))]
    if file.named_directly and not any(isinstance(entry, Member) for entry in found):
        empty = f"{file.name}: the archive holds no files (hidden ones are left out)."
        raise refusal(found[0] if found else empty)
    return found


class _TooLargeError(Exception):
    """It refuses the outermost archive, whichever one inside passes the limit."""

    def __str__(self) -> str:
        limit = Limit("max_archive_mb", self.args[0] // MEGABYTE, "MB")
        return Message("unpacked, it is larger than ", limit)


class _Zip:
    def __init__(self, file: Path | IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(file)
        self._members = [member for member in self._zip.infolist() if not member.is_dir()]
        self.items = [_Item(_path_of(m), m.file_size, _fault_of(m)) for m in self._members]

    def open(self, number: int) -> io.BufferedReader:
        return pulled(self._zip.open(self._members[number]).read, "damaged in its archive")


class _Tar:
    """A tar can only be read from its start, so its files are copied to a temporary one."""

    def __init__(self, stream: IO[bytes], most_bytes: int) -> None:
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        self.items: list[_Item] = []
        files: dict[str, _Item] = {}
        counted = 0
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as tar:
            for member in tar:
                if (counted := counted + max(member.size, _LEAST_COUNTED)) > most_bytes:
                    raise _TooLargeError(most_bytes)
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
    """`tarfile` takes a missing or damaged header for the archive's end, and says nothing."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> "_StrictHeader":
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


@lru_cache(_ARCHIVES_HELD)
def _opened(archive: _Archive) -> _Zip | _Tar:
    file, name = archive.file, _NAME.search(archive.file.file_name)
    assert name
    is_zip = name[0].lower() == ".zip"
    path = archive.folder / file.path
    if is_zip and isinstance(file, InputFile):
        return _Zip(path)
    with path.open("rb") if isinstance(file, InputFile) else file.open() as stream:
        if is_zip:
            return _Zip(_copy_of(stream, archive.most_bytes))
        compression = COMPRESSIONS.get((name["long"] or f".{name['short']}").lower())
        return _Tar(
            decompressed(stream, compression) if compression else stream, archive.most_bytes
        )


def _copy_of(stream: IO[bytes], most_bytes: int) -> IO[bytes]:
    copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as its archive is held
    for chunk in chunks(stream, None):
        copy.write(chunk)
        if copy.tell() > most_bytes:
            raise _TooLargeError(most_bytes)
    return copy


def _path_of(member: zipfile.ZipInfo) -> str:
    path = member.filename.replace("\\", "/")
    # macOS writes UTF-8 without the flag that says so.
    with suppress(UnicodeError):
        return path if member.flag_bits & 0x800 else path.encode("cp437").decode()
    return path


def _fault_of(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & 1:
        return "encrypted; unpack the archive first"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "a link or a special file"
    # Only for these does `zipfile` keep to a member's stated size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "packed by a rare method; unpack the archive first"
    return ""


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (*ZIP_DAMAGE, tarfile.TarError) as error:
        raise UnreadableError(f"not an archive, or one damaged or cut short ({error})") from None
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from None
