"""Writing one attempt's files into a folder, with the student's own zips opened."""

import shutil
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from courselib.grading.intake import archive
from courselib.grading.intake.archive import DownloadedFile, is_clutter, safe_name, zip_files
from courselib.grading.intake.collection import FileOutcome

MAX_DEPTH = 6  # of folders in an attempt; deeper files move up


class _PastLimit(Exception):
    pass


@dataclass
class Unpacker:
    """Every name that it writes is made safe here, so nothing lands outside `folder`."""

    folder: Path
    allowance: int  # the bytes that this student's zips may still unpack to
    problems: list[str] = field(default_factory=list)
    inner: list[FileOutcome] = field(default_factory=list)  # of the files in their own zips
    _files: set[str] = field(default_factory=set)
    _uses: Counter[str] = field(default_factory=Counter)

    def write(
        self, file: DownloadedFile, parts: tuple[str, ...], origin: str, nesting: int = 0
    ) -> FileOutcome:
        if file.refusal:
            self.problems.append(f"{origin} was left out: {file.refusal}")
            return FileOutcome(origin, reason=f"left out: {file.refusal}")
        target = self._free_path(parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with file.open() as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
        except archive.ZIP_ERRORS:
            target.unlink(missing_ok=True)
            raise
        if target.suffix.lower() == ".zip":
            try:
                self._open_zip(target, origin, nesting)
            except _PastLimit as error:
                self.problems.append(f"{origin} was not unpacked: {error}")
            except (*archive.ZIP_ERRORS, ValueError) as error:
                self.problems.append(f"{origin} was not unpacked: it is damaged ({error})")
        return FileOutcome(origin, target.relative_to(self.folder))

    def _open_zip(self, path: Path, origin: str, nesting: int) -> None:
        if nesting >= archive.MAX_NESTING:
            raise _PastLimit(f"it is inside {nesting} other zips")
        # Not the bare stem: a folder must not end in .ipynb.
        home = (*path.parent.relative_to(self.folder).parts, path.name.replace(".", "_"))
        with zipfile.ZipFile(path) as opened:
            if len(opened.infolist()) > archive.MAX_FILES:
                raise _PastLimit(f"it holds more than {archive.MAX_FILES:,} files")
            files = [file for file in zip_files(opened) if not is_clutter(file.parts)]
            size = sum(file.size for file in files)
            if len(self._files) + len(files) > archive.MAX_STUDENT_FILES:
                raise _PastLimit(f"it holds more than {archive.MAX_STUDENT_FILES:,} files")
            if size > self.allowance:
                raise _PastLimit(f"it unpacks to more than {self.allowance >> 20} MB")
            self.allowance -= size
            for file in files:
                source = f"{origin}/{file.path}"
                self.inner.append(self.write(file, home + file.parts, source, nesting + 1))

    def _free_path(self, parts: tuple[str, ...]) -> Path:
        """No file replaces another, even where letter case makes no difference."""
        *folders, name = map(safe_name, parts[-MAX_DEPTH:])
        path = self.folder
        for folder in folders:
            while _key(path / folder) in self._files:
                folder += "_"
            path /= folder
            self._uses[_key(path)] += 1
        first = target = path / name
        while self._uses[_key(target)]:
            self._uses[_key(first)] += 1
            target = first.with_stem(f"{first.stem} ({self._uses[_key(first)]})")
        self._uses[_key(target)] += 1
        self._files.add(_key(target))
        return target


def _key(path: Path) -> str:
    return str(path).casefold()
