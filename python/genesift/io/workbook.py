"""A sheet of an Excel or OpenDocument workbook, as lines of text."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from genesift import notes
from genesift.errors import DataError, OptionError, listed, spell
from genesift.io.lines import joined
from genesift.io.text import FilePath, open_bytes
from genesift.limits import require_memory

_REMEDY = "Save the sheet as tab-separated text, which needs far less."
_MEMORY_PER_BYTE = 4
"""What the parsed cells take, for each byte of a sheet's XML."""


def sheet_rows(path: FilePath, sheet: str | int | None, option: str) -> Iterator[tuple[int, str]]:
    """Each row's number and tab-separated text. `sheet` is a name, or a number from 1."""
    try:
        with CalamineWorkbook.from_filelike(_checked_content(path)) as workbook:
            name = _sheet_name(workbook, path, sheet, option)
            # It warns of a change to merged ranges, which are not used here.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                chosen = workbook.get_sheet_by_name(name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(
            f"{path} is not a workbook that can be read ({error}). If it is a zip archive, "
            "unpack it; otherwise save it again without a password, or as CSV."
        ) from None
    if chosen.height:
        for number, row in enumerate(chosen.iter_rows(), 1):
            yield number, joined(map(_text, row))


def _checked_content(path: FilePath) -> io.BytesIO:
    content = io.BytesIO()
    with open_bytes(path) as file:
        while part := file.read(1 << 24):
            content.write(part)
            require_memory(_MEMORY_PER_BYTE * content.tell(), f"Reading {path}", _REMEDY)
    if content.getbuffer()[:2] == b"PK":
        with zipfile.ZipFile(content) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        require_memory(_MEMORY_PER_BYTE * unpacked, f"Reading {path}", _REMEDY)
    content.seek(0)
    return content


def _sheet_name(
    workbook: CalamineWorkbook, path: FilePath, sheet: str | int | None, option: str
) -> str:
    sheets = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
    if not names:
        raise DataError(f"{path} has no visible sheet. Unhide the one with the data.")
    if sheet is None:
        if len(names) > 1:
            notes.note(
                f'Read the first sheet of {path}, "{names[0]}". '
                f"Use {spell(option)} for another: {listed(names[1:])}."
            )
        return names[0]
    choices = {str(number): name for number, name in enumerate(names, 1)}
    if isinstance(sheet, str):
        choices |= {entry.name.strip().casefold(): entry.name for entry in sheets}
    if (name := choices.get(str(sheet).strip().casefold())) is None:
        raise OptionError(
            f"{path} has no sheet {sheet!r}. Give {spell(option)} a number from 1, "
            f"or one of {listed(names, 12)}."
        )
    return name


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)
