"""The sheets of an xlsx, xls or ods workbook, as the text that a careful export of each would hold."""

import csv
import io
from datetime import datetime, time
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.tables.numbers import looks_numeric, reads_either_way

MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class NotAWorkbook(ValueError):
    """The message is the library's own account of why."""


def read_sheets(file: BinaryIO, decimal_comma: bool) -> dict[str, list[str]]:
    """The lines of each visible sheet that holds anything, with tabs between the cells."""
    try:
        book = CalamineWorkbook.from_filelike(file)
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        sheets = [book.get_sheet_by_name(s.name) for s in book.sheets_metadata if (s.typ, s.visible) == shown]
    except CalamineError as error:
        raise NotAWorkbook(str(error)) from error
    lines = {sheet.name: _lines(sheet, decimal_comma) for sheet in sheets if sheet.height}
    return {name: own for name, own in lines.items() if any(map(str.strip, own))}


def _lines(sheet: CalamineSheet, decimal_comma: bool) -> list[str]:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged down a column holds for each of its rows. One merged across is a title, and stays one cell.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1] if left == right and left < len(rows[0]) else []:
            row[left] = rows[top][left]
    words = {cell for row in rows for cell in row if isinstance(cell, str) and "," in cell}
    beside_commas = decimal_comma or any(looks_numeric(word.strip()) for word in words)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_text(cell, beside_commas) for cell in row] for row in rows)
    return io.StringIO(text.getvalue()).readlines()


def _text(cell: object, beside_commas: bool) -> str:
    if isinstance(cell, str):
        return " ".join(cell.split())
    if isinstance(cell, float):
        text = f"{cell:.15g}" if abs(cell) < 1e15 else repr(cell)
        # Beside numbers typed as text with decimal commas, 1.234 would be taken for a thousand and more.
        return f"{text}0" if beside_commas and reads_either_way(text) else text
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
