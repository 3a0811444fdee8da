"""The process in which calamine reads a workbook for `workbook.sheet_rows`.

Calamine lays a sheet out as a full rectangle, and aborts its process if that does not fit: one
stray cell far from the table can ask for gigabytes. It may also panic on a damaged file.

The two processes take turns to send pickles: the workbook and a memory limit; its worksheets; the
name of one; then its rows one by one, and None. A failure is sent as text.
"""

import datetime
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from genesift.io.text import joined

_Range = tuple[tuple[int, int], tuple[int, int]]


def _serve() -> None:
    content, memory = pickle.load(sys.stdin.buffer)
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = (entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet)
    _send({entry.name: entry.visible == SheetVisibleEnum.Visible for entry in sheets})
    sys.stdout.flush()
    for number, row in _rows(*_sheet(workbook, pickle.load(sys.stdin.buffer))):
        _send((number, joined(map(_text, row))))
    _send(None)


def _sheet(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[_Range]]:
    """A sheet and its merged cells, which ods and earlier releases of calamine do not offer so."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except (TypeError, CalamineError):
        sheet = workbook.get_sheet_by_name(name)
    with suppress(AttributeError, CalamineError):
        return sheet, sheet.merged_cell_ranges or []
    return sheet, []


def _rows(sheet: CalamineSheet, merged: list[_Range]) -> Iterator[tuple[int, list[Any]]]:
    """The filled rows, with a merged cell's value in each place that it covers.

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
            yield at + 1, row


def _send(message: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(message))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)


if __name__ == "__main__":
    try:
        _serve()
    except CalamineError as error:
        _send(str(error))
