"""Tables in and out: a CSV file or a workbook as people save it, and our own CSV."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from courselib.course import CourseError
from courselib.files import utf8

MAX_BYTES = 50 * 2**20
TITLE_ROWS = 30  # how far down the header may be
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]  # trimmed

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row
    body: list[Row]
    encoding: str

    @classmethod
    def read(cls, path: Path, is_heading: Callable[[str], bool]) -> "Table":
        """The header, and its delimiter or sheet, are those that give the most known headings."""
        if not path.is_file():
            raise CourseError(f"{path} does not exist, or is not a file.")
        _check_size(path, path.stat().st_size)
        data = path.read_bytes()
        if data.startswith((_ZIP, _OLD_EXCEL)):
            readings, encoding = _sheets(path, data), "utf-8"
        else:
            text, encoding = decode(data)
            if "\0" in text:
                raise CourseError(f"{path} is not text in a known encoding: save it as CSV UTF-8.")
            readings = [_csv_rows(text, delimiter) for delimiter in ",;\t|"]
        tops = [list(islice(rows, TITLE_ROWS)) for rows in readings]
        headers = [(at, row) for at, top in enumerate(tops) for row in top if row.cells]
        if not headers:
            raise CourseError(f"{path} is empty.")

        def merit(row: Row) -> tuple[int, int]:
            return sum(map(is_heading, row.cells)), sum(map(bool, row.cells))

        at, header = max(headers, key=lambda candidate: merit(candidate[1]))
        rows = [row for row in (*tops[at], *readings[at]) if row.line > header.line]
        for row in rows:
            if not row.cells:
                raise CourseError(f"Line {row.line} of {path} opens a quote that never closes.")
            if any(row.cells[len(header.cells) :]):
                raise CourseError(
                    f"Line {row.line} of {path} has more cells than the header: "
                    "put quotes round any cell that holds a separator."
                )
        return cls(path, header, [row for row in rows if row.cells != header.cells], encoding)


def decode(data: bytes, fallback: str = "windows-1252") -> tuple[str, str]:
    """The text and its encoding. A few names are too little to tell one code page from another."""
    from bs4 import UnicodeDammit

    if not data:  # bs4 would log that it could not decode it
        return "", "utf-8"
    decoded = UnicodeDammit(data, user_encodings=["utf-8", fallback])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise CourseError(f"{path} holds more than {MAX_BYTES >> 20} MB, which is the limit.")


def _csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank, and one without cells where a quote is left open."""
    csv.field_size_limit(2 * MAX_BYTES)  # Moodle's worksheet holds whole online-text answers
    lines = io.StringIO(f"{text}\n\n", newline="").readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        if cells and reader.line_num == len(lines):  # it has swallowed the blank last line
            yield Row(line, ())
        elif any((row := _row(line, cells)).cells):
            yield row
        line = reader.line_num + 1


def _sheets(path: Path, data: bytes) -> list[Iterator[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(_ZIP):
            with zipfile.ZipFile(path) as parts:
                _check_size(path, sum(part.file_size for part in parts.infolist()))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = (
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        )
        grids = [sheet.to_python(skip_empty_area=False) for sheet in sheets]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise CourseError(f"{path} is not a readable workbook: save it as CSV.") from error
    numbered = ([_row(line, cells) for line, cells in enumerate(grid, 1)] for grid in grids)
    return [(row for row in rows if any(row.cells)) for rows in numbered]


def _row(line: int, cells: Iterable[object]) -> Row:
    texts = (f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells)
    visible = (text.replace("\u200b", "").replace("\ufeff", "") for text in texts)
    return Row(line, tuple(" ".join(text.split()) for text in visible))


def spreadsheet(rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """A CSV file in which None is empty and no text can be taken for a formula."""
    out = io.StringIO()
    csv.writer(out).writerows(map(_cell, row) for row in rows)
    return utf8(out.getvalue())


def _cell(value: str | float | None) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return decimal(value, places=4)
    risky = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return f"'{value}" if risky and value != "-" else value


def decimal(value: float, places: int = 2) -> str:
    return f"{round(value, places) + 0.0:.{places}f}".rstrip("0").rstrip(".")
