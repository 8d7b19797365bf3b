"""Writing one attempt's files into a folder, with the student's own zips opened."""

import shutil
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from courselib.grading.intake import archive
from courselib.grading.intake.archive import Entry, is_litter, safe_name, zip_entries

MAX_DEPTH = 6  # of folders in an attempt; deeper files move up


@dataclass
class Unpacker:
    """Every name that it writes is made safe here, so nothing lands outside `folder`."""

    folder: Path
    allowance: int  # the bytes that this student's zips may still unpack to
    problems: list[str] = field(default_factory=list)
    # For each file inside a student's zip: where it came from, and where it went or why not.
    inner: list[tuple[str, str]] = field(default_factory=list)
    _files: set[str] = field(default_factory=set)
    _uses: Counter[str] = field(default_factory=Counter)

    def write(self, entry: Entry, parts: tuple[str, ...], origin: str, nesting: int = 0) -> str:
        """Returns what became of the file."""
        if entry.refusal:
            self.problems.append(f"{origin} was left out: {entry.refusal}")
            return f"left out: {entry.refusal}"
        target = self._free_path(parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with entry.open() as source, target.open("xb") as file:
                shutil.copyfileobj(source, file)
        except archive.ZIP_ERRORS:
            target.unlink(missing_ok=True)
            raise
        if target.suffix.lower() == ".zip" and (why := self._open_zip(target, origin, nesting)):
            self.problems.append(f"{origin} was not unpacked: {why}")
        return target.relative_to(self.folder).as_posix()

    def _open_zip(self, path: Path, origin: str, nesting: int) -> str:
        if nesting >= archive.MAX_NESTING:
            return f"it is inside {nesting} other zips"
        # Not the bare stem: a folder must not end in .ipynb.
        home = (*path.parent.relative_to(self.folder).parts, path.name.replace(".", "_"))
        try:
            with zipfile.ZipFile(path) as opened:
                if len(opened.infolist()) > archive.MAX_FILES:
                    return f"it holds more than {archive.MAX_FILES:,} files"
                entries = [entry for entry in zip_entries(opened) if not is_litter(entry.parts)]
                if why := self._past_limits(entries):
                    return why
                self.allowance -= sum(entry.size for entry in entries)
                for entry in entries:
                    source = f"{origin}/{entry.path}"
                    self.inner.append(
                        (source, self.write(entry, home + entry.parts, source, nesting + 1))
                    )
        except (*archive.ZIP_ERRORS, ValueError) as error:
            return f"it is damaged ({error})"
        return ""

    def _past_limits(self, entries: list[Entry]) -> str:
        if len(self._files) + len(entries) > archive.MAX_STUDENT_FILES:
            return f"it holds more than {archive.MAX_STUDENT_FILES:,} files"
        if sum(entry.size for entry in entries) > self.allowance:
            return f"it unpacks to more than {self.allowance >> 20} MB"
        return ""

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
