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
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from genesift.io.text import joined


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
    sheet = workbook.get_sheet_by_name(pickle.load(sys.stdin.buffer))
    if sheet.start:
        for number, row in enumerate(sheet.iter_rows(), 1):
            if row.count("") < len(row):
                _send((number, joined(map(_text, row))))
    _send(None)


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
