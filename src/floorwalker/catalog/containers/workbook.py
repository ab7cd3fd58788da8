"""Excel and OpenDocument spreadsheets."""

import io
import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from floorwalker.catalog import limits
from floorwalker.catalog.containers.decoding import ZIP
from floorwalker.catalog.containers.table import (
    MAX_HEADER_ROW,
    ColumnPredicate,
    Table,
    build_table,
    check_field_lengths,
    convert_to_text,
    find_header,
)
from floorwalker.catalog.read_context import ReadContext, quote_value


def read_workbook(data: bytes, context: ReadContext, is_known: ColumnPredicate) -> Table:
    """Read `options.sheet` from `data`, or else the sheet whose header has the most cells that satisfy `is_known`."""
    try:
        _check_extent(data, context)
        grids = _read_grids(data, context)
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError) as error:
        raise context.make_error(f"this is not a spreadsheet that can be opened ({error})") from error
    if not grids:
        raise context.make_error("the workbook is empty")
    headers = {name: find_header(grid[:MAX_HEADER_ROW], is_known) for name, grid in grids.items()}
    best = max(score for score, _ in headers.values())
    name, *tied_names = (name for name, (score, _) in headers.items() if score == best)
    if tied_names:
        raise context.make_error(
            f"sheets {quote_value(name)} and {quote_value(tied_names[0])} look alike. Choose one with --sheet"
        )
    if len(grids) > 1:
        context.report.notes.append(f"Only the sheet {name!r} was read. To read another, pass --sheet.")
    start = headers[name][1]
    table = build_table("spreadsheet", enumerate(grids[name][start:], start + 1), context)
    for row in table.rows:
        check_field_lengths(row, context)
    return table


def _read_grids(data: bytes, context: ReadContext) -> dict[str, list[list[str]]]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if requested := context.options.sheet:
        if requested not in workbook.sheet_names:
            raise context.make_error(f"there is no sheet {quote_value(requested)}. There are: {', '.join(names)}")
        names = [requested]
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    grids = {name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()}
    return {name: [list(map(convert_to_text, row)) for row in rows] for name, rows in grids.items() if rows}


def _check_extent(data: bytes, context: ReadContext) -> None:
    """Refuse a sheet with a distant cell, for which the library would allocate the whole bounding rectangle."""
    if not data.startswith(ZIP):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                rows = columns = 0
                for cell in re.finditer(rb' r="([A-Z]{1,3})(\d{1,9})"', archive.read(name)):
                    rows = max(rows, int(cell[2]))
                    columns = max(columns, sum((letter - 64) * 26**n for n, letter in enumerate(cell[1][::-1])))
                if rows * columns > limits.MAX_SHEET_CELL_COUNT:
                    raise context.make_error(
                        f"a sheet spans more than {limits.MAX_SHEET_CELL_COUNT:,} cells. Save it as CSV"
                    )
