"""The files in a download, be it a zip or a folder, and safe names for them."""

import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from courselib.course import CourseError
from courselib.files import is_litter
from courselib.grading.table import decode

MAX_FILES = 100_000
MAX_TOTAL_BYTES = 10_000 * 2**20
MAX_FILE_BYTES = 500 * 2**20  # also all that one student's zips may unpack to
MAX_STUDENT_FILES = 5_000  # in one student's zips
MAX_NESTING = 2  # a student's zip, and a zip in that

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]')
_ENCRYPTED, _UTF8 = 0x1, 0x800  # bits of a zip entry's flags


@dataclass(frozen=True, eq=False)
class DownloadedFile:
    path: str  # as the download spells it
    size: int
    saved: str  # the file's own date, in ISO form
    open: Callable[[], IO[bytes]]
    refusal: str = ""  # why it must not be read

    @property
    def parts(self) -> tuple[str, ...]:
        parts = re.split(r"[/\\]", unicodedata.normalize("NFC", self.path))
        return tuple(part for part in parts if part not in ("", ".", ".."))


def is_clutter(parts: tuple[str, ...]) -> bool:
    """Litter, or a Python environment that was zipped along with the work."""
    return not parts or is_litter(*parts) or "site-packages" in parts


@contextmanager
def open_download(path: Path) -> Iterator[list[DownloadedFile]]:
    if not path.exists():
        raise CourseError(f"{path} does not exist.")
    if path.is_dir():
        yield _within_limits(path, _folder_files(path))
    elif path.suffix.lower() == ".ipynb":
        yield [_disk_file(path.resolve(), path.name)]
    else:
        try:
            with zipfile.ZipFile(path) as archive:
                yield _within_limits(path, zip_files(archive))
        except ZIP_ERRORS as error:
            raise CourseError(
                f"{path} is not a zip, or is damaged ({error}): download it again."
            ) from error


def zip_files(archive: zipfile.ZipFile) -> Iterator[DownloadedFile]:
    for info in archive.infolist():
        if not info.filename.endswith(("/", "\\")):
            saved = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*info.date_time)
            opener = partial(archive.open, info)
            yield DownloadedFile(_zip_name(info), info.file_size, saved, opener, _zip_refusal(info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS writes names as UTF-8 without saying so, and zipfile then reads them as cp437."""
    if info.flag_bits & _UTF8 or info.filename.isascii():
        return info.filename
    return decode(info.orig_filename.encode("cp437"), fallback="cp437")[0]


def _zip_refusal(info: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return "it is a link, not a file"
    if info.flag_bits & _ENCRYPTED:
        return "it needs a password"
    # zipfile unpacks the other methods in memory, with no bound.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is not compressed in the standard way"
    return _size_refusal(info.file_size)


def _size_refusal(size: int) -> str:
    return f"it is larger than {MAX_FILE_BYTES >> 20} MB" if size > MAX_FILE_BYTES else ""


def _folder_files(root: Path) -> Iterator[DownloadedFile]:
    def fail(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(root, onerror=fail):
        folders.sort()
        links = [name for name in folders if Path(folder, name).is_symlink()]
        for name in sorted(files + links):
            path = Path(folder, name)
            yield _disk_file(path, path.relative_to(root).as_posix())


def _disk_file(path: Path, name: str) -> DownloadedFile:
    status = path.lstat()
    saved = datetime.fromtimestamp(status.st_mtime).isoformat(timespec="seconds")
    regular = stat.S_ISREG(status.st_mode)
    refusal = _size_refusal(status.st_size) if regular else "it is a link, not a file"
    return DownloadedFile(name, status.st_size, saved, lambda: path.open("rb"), refusal)


def _within_limits(path: Path, files: Iterator[DownloadedFile]) -> list[DownloadedFile]:
    found, total = [], 0
    for file in files:
        found.append(file)
        total += file.size
        if len(found) > MAX_FILES:
            raise CourseError(f"{path} holds more than {MAX_FILES:,} files, which is the limit.")
        if total > MAX_TOTAL_BYTES:
            raise CourseError(
                f"{path} unpacks to more than {MAX_TOTAL_BYTES >> 20:,} MB, which is the limit."
            )
    return found


def safe_name(name: str, max_bytes: int = 100) -> str:
    """One path component that Linux, macOS and Windows all accept, with its extension kept."""
    name = _UNSAFE.sub("_", name).strip(" .") or "_"
    if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name):
        name = f"_{name}"
    if len(name.encode()) > max_bytes:  # the cut may fall within a character
        suffix = Path(name).suffix[:10]
        name = name.encode()[: max_bytes - len(suffix.encode())].decode(errors="ignore") + suffix
    return name
