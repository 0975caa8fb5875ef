"""Workbooks written by other libraries than the one that Winnow reads or writes them with."""

from datetime import date

import openpyxl
import xlwt
from odf import opendocument, table, text


def save_workbook(path, sheets, merged=()):
    """`sheets` has the rows of each sheet by name. `merged` are ranges of the first, such as A2:A4, for xlsx."""
    {".xlsx": _xlsx, ".xls": _xls, ".ods": _ods}[path.suffix](path, sheets, merged)
    return path


def _xlsx(path, sheets, merged):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(path)


def _xls(path, sheets, merged):
    book, as_date = xlwt.Workbook(), xlwt.easyxf(num_format_str="D/M/YY")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for place, value in enumerate(row):
                sheet.write(number, place, value, *([as_date] if isinstance(value, date) else []))
    book.save(str(path))


def _ods(path, sheets, merged):
    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for row in rows:
            sheet.addElement(line := table.TableRow())
            for value in row or [None]:
                if isinstance(value, str):
                    cell = table.TableCell(valuetype="string")
                    cell.addElement(text.P(text=value))
                elif isinstance(value, date):
                    cell = table.TableCell(valuetype="date", datevalue=str(value))
                else:
                    cell = table.TableCell() if value is None else table.TableCell(valuetype="float", value=value)
                line.addElement(cell)
    book.save(str(path))
