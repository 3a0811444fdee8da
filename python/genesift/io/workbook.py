"""A sheet of an Excel or OpenDocument workbook, as lines of text."""

from __future__ import annotations

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from genesift import notes
from genesift._runtime.memory import memory_limit, require_memory
from genesift.errors import DataError, GenesiftError, LimitError, OptionError, listed, option_name
from genesift.io.text import FilePath, open_bytes

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_REMEDY = "Save the sheet as tab-separated text, which needs far less."
_MEMORY_PER_BYTE = 4
"""What the parsed cells take, for each byte of a sheet's XML."""
_MEMORY_PER_CELL = 32
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]+)([0-9]+)["'][^>/]*>""")
_Range = tuple[tuple[int, int], tuple[int, int]]


def sheet_text(path: FilePath, sheet: str | int | None, option: str) -> bytes:
    """A sheet as tab-separated text, a line for each row. `sheet` is a name, or a number from 1."""
    from python_calamine import CalamineWorkbook

    content = _content(path)
    try:
        archive = zipfile.ZipFile(content) if content.read(2) == b"PK" else None
        unpacked = sum(member.file_size for member in archive.infolist()) if archive else 0
        require_memory(_MEMORY_PER_BYTE * unpacked, f"Reading {path}", _REMEDY)
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        name = _sheet_name(workbook, path, sheet, option)
        if archive and "xl/workbook.xml" in archive.namelist():
            _check_span(_sheet_xml(archive, name), path)
        cells, merged = _sheet(workbook, name)
    except (GenesiftError, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:  # calamine may panic on a damaged file, which is no Exception
        raise _unreadable(path, error) from None
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(_text, row) for row in _rows(cells, merged))
    return text.getvalue().encode()


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    """The cells of a sheet of an xlsx file."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = next(each.attrib for each in sheets if each.get("name") == name)
    key = next(value for attribute, value in keys.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read("xl/" + target.removeprefix("/").removeprefix("xl/"))


def _check_span(xml: bytes, path: FilePath) -> None:
    """Calamine lays a sheet out as a full rectangle, and aborts the process if it does not fit."""

    def fits(cells: list[tuple[bytes, bytes]]) -> bool:
        if not cells:
            return False
        last = max({column for column, _ in cells}, key=lambda letters: (len(letters), letters))
        columns = reduce(lambda number, letter: 26 * number + letter - ord("@"), last, 0)
        return _MEMORY_PER_CELL * columns * int(cells[-1][1]) <= memory_limit()

    # The declared size is quick to check, but it counts cells that are only formatted.
    if fits(re.findall(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"', xml[:4096])):
        return
    if (cells := _FILLED_CELL.findall(xml)) and not fits(cells):
        raise LimitError(
            f"The sheet in {path} spans more cells than fit in memory. Delete any stray cell far "
            "from the table (Ctrl+End finds it), or save the sheet as tab-separated text."
        )


def _sheet(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[_Range]]:
    """A sheet and its merged cells, which ods and earlier releases of calamine do not offer so."""
    from python_calamine import CalamineError

    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except (TypeError, CalamineError):
        sheet = workbook.get_sheet_by_name(name)
    with suppress(AttributeError, CalamineError):
        return sheet, sheet.merged_cell_ranges or []
    return sheet, []


def _rows(sheet: CalamineSheet, merged: list[_Range]) -> Iterator[list[Any]]:
    """The rows, with a merged cell's value in each place that it covers.

    A title is alone on its row, and stays one cell. A merged cell makes no empty row a filled one.
    """
    if not sheet.end:
        return
    waiting = sorted(merged, reverse=True)
    covering: list[tuple[int, range, Any]] = []
    for at, row in enumerate(sheet.iter_rows()):
        filled, offset = len(row) - row.count(""), sheet.end[1] + 1 - len(row)
        covering = [each for each in covering if each[0] >= at]
        while waiting and waiting[-1][0][0] <= at:
            (_, left), (bottom, right) = waiting.pop()
            columns = range(left - offset, min(right - offset + 1, len(row)))
            if columns and columns.start >= 0 and (filled > 1 or len(columns) == 1):
                covering.append((bottom, columns, row[columns.start]))
        if filled:
            for _, columns, value in covering:
                row[columns.start : columns.stop] = [value] * len(columns)
        yield row if filled else []


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return " ".join(str(cell).splitlines())


def _unreadable(path: FilePath, cause: object) -> DataError:
    return DataError(
        f"{path} is not a workbook that can be read ({cause}). If it is a zip archive, "
        "unpack it; otherwise save it again without a password, or as CSV."
    )


def _content(path: FilePath) -> io.BytesIO:
    content = io.BytesIO()
    with open_bytes(path) as file:
        while part := file.read(1 << 24):
            content.write(part)
            require_memory(_MEMORY_PER_BYTE * content.tell(), f"Reading {path}", _REMEDY)
    content.seek(0)
    return content


def _sheet_name(
    workbook: CalamineWorkbook, path: FilePath, sheet: str | int | None, option: str
) -> str:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    visible = {
        entry.name: entry.visible == SheetVisibleEnum.Visible
        for entry in workbook.sheets_metadata
        if entry.typ == SheetTypeEnum.WorkSheet
    }
    names = [name for name in visible if visible[name]]
    if not names:
        raise DataError(f"{path} has no visible sheet. Unhide the one with the data.")
    if sheet is None:
        if len(names) > 1:
            notes.note(
                f'Read the first sheet of {path}, "{names[0]}". '
                f"Use {option_name(option)} for another: {listed(names[1:])}."
            )
        return names[0]
    choices = {str(number): name for number, name in enumerate(names, 1)}
    if isinstance(sheet, str):
        choices |= {name.strip().casefold(): name for name in visible}
    if (name := choices.get(str(sheet).strip().casefold())) is None:
        raise OptionError(
            f"{path} has no sheet {sheet!r}. Give {option_name(option)} a number from 1, "
            f"or one of {listed(names, 12)}."
        )
    return name
