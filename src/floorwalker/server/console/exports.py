"""CSV exports of the reports."""

import csv
import io
from collections.abc import Iterator, Sequence

from starlette.responses import Response

from floorwalker.catalog.cell_parsers import escape_cell
from floorwalker.errors import MessageError
from floorwalker.server.console.context import PageContext
from floorwalker.server.console.report_pages import load_activity, load_problems

type _Rows = Iterator[Sequence[object]]


def export_table(context: PageContext) -> Response:
    tables = {"activity": _generate_activity, "searches": _generate_searches, "questions": _generate_questions}
    if (name := context.query.get("table", "")) not in tables:
        raise MessageError(f"table must be one of {', '.join(tables)}")
    output = io.StringIO()
    csv.writer(output, quoting=csv.QUOTE_STRINGS).writerows(map(escape_cell, row) for row in tables[name](context))
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(output.getvalue().encode("utf-8-sig", "replace"), headers=headers, media_type="text/csv")


def _generate_activity(context: PageContext) -> _Rows:
    yield "day", "conversations", "converted", "searches", "clicks", "revenue", "other_revenue"
    for day, activity in load_activity(context).days.items():
        yield day, *(round(value, 2) for value in vars(activity).values())


def _generate_searches(context: PageContext) -> _Rows:
    yield "phrase", "example", "shoppers", "fixed"
    yield from load_problems(context)[0]


def _generate_questions(context: PageContext) -> _Rows:
    yield "question", "product", "shoppers", "fixed"
    yield from load_problems(context)[1]
