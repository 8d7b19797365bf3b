"""A CSV file as an LMS or a spreadsheet saves it, which can be written back byte for byte."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from courselib.course import CourseError

MAX_BYTES = 50 * 2**20
TITLE_ROWS = 30  # how far down the header may be


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]  # trimmed
    text: str  # exactly as in the file, with its line ending

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    rows: list[Row]  # all of them: titles, header and blank rows too
    header: Row
    delimiter: str
    encoding: str
    bom: bytes

    @classmethod
    def read(cls, path: Path, is_heading: Callable[[str], bool]) -> "Table":
        """The header and the delimiter are those that give the most known headings."""
        text, encoding, bom = _decode(path)

        def merit(candidate: tuple[str, Row]) -> tuple[int, int]:
            cells = candidate[1].cells
            return sum(map(is_heading, cells)), sum(map(bool, cells))

        try:
            candidates = [
                (delimiter, row)
                for delimiter in ",;\t|"
                for row in islice((r for r in _rows(text, delimiter) if any(r.cells)), TITLE_ROWS)
                if not row.text.lower().startswith("sep=")
            ]
            if not candidates:
                raise CourseError(f"{path} is empty.")
            delimiter, header = max(candidates, key=merit)
            table = cls(path, list(_rows(text, delimiter)), header, delimiter, encoding, bom)
        except csv.Error as error:
            raise CourseError(f"{path} is not a readable CSV file ({error}).") from error
        table._check_shape()
        return table

    @property
    def body(self) -> list[Row]:
        below = (row for row in self.rows if row.line > self.header.line)
        return [row for row in below if any(row.cells) and row.cells != self.header.cells]

    def with_column(self, column: int, values: Mapping[int, str]) -> bytes:
        """The file with `values`, by line number, in one column and all else untouched."""
        texts = (
            self._with_cell(row, column, values[row.line]) if row.line in values else row.text
            for row in self.rows
        )
        return self.bom + "".join(texts).encode(self.encoding)

    def _with_cell(self, row: Row, column: int, value: str) -> str:
        record = row.text.rstrip("\r\n")
        cells = self._raw_cells(record)
        cells += [""] * (column + 1 - len(cells))
        if self.delimiter in value or cells[column].lstrip().startswith('"'):
            value = f'"{value}"'
        cells[column] = value
        return self.delimiter.join(cells) + row.text[len(record) :]

    def _raw_cells(self, record: str) -> list[str]:
        """The csv module forgets which cells were quoted."""
        mark = re.escape(self.delimiter)
        return re.findall(rf'((?: *"(?:[^"]|"")*+")?[^{mark}]*){mark}', record + self.delimiter)

    def _check_shape(self) -> None:
        for row in self.body:
            if any(row.cells[len(self.header.cells) :]):
                raise CourseError(
                    f"Line {row.line} of {self.path} has more cells than the header: "
                    f"put quotes round any cell that holds {self.delimiter!r}."
                )
        last = self.rows[-1]
        if any(re.fullmatch(r' *"(?:[^"]|"")*+', cell) for cell in self._raw_cells(last.text)):
            raise CourseError(f"Line {last.line} of {self.path} opens a quote that never closes.")


def _decode(path: Path) -> tuple[str, str, bytes]:
    from bs4 import UnicodeDammit

    if not path.is_file():
        raise CourseError(f"{path} does not exist, or is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"{path} is larger than {MAX_BYTES >> 20} MB, which is the limit.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CourseError(f"{path} is a workbook or a zip, not a CSV file: save it as CSV.")
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    body = text.encode(encoding, errors="replace")
    if "\0" in text or not data.endswith(body):
        raise CourseError(f"{path} is not text in a known encoding: save it as CSV UTF-8.")
    return text, encoding, data.removesuffix(body)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    consumed: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            consumed.append(line)
            yield line

    csv.field_size_limit(MAX_BYTES)  # Moodle's worksheet holds whole online-text answers
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        first_line = reader.line_num - len(consumed) + 1
        yield Row(first_line, tuple(map(_trimmed, cells)), "".join(consumed))
        consumed.clear()


def _trimmed(cell: str) -> str:
    return " ".join(cell.replace("\u200b", "").replace("\ufeff", "").split())


def spreadsheet(rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """A CSV file in which None is empty and no text can be taken for a formula."""
    out = io.StringIO()
    csv.writer(out).writerows(map(_cell, row) for row in rows)
    return out.getvalue().encode(errors="replace")


def _cell(value: str | float | None) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return decimal(value, places=4)
    risky = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return f"'{value}" if risky else value


def decimal(value: float, places: int = 2) -> str:
    return f"{round(value, places) + 0.0:.{places}f}".rstrip("0").rstrip(".")
