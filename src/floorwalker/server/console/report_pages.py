"""The pages that report on shoppers and on the catalog."""

import time
from itertools import islice

from starlette.responses import Response

from floorwalker.analytics.activity import ActivityReport, compute_activity
from floorwalker.analytics.insights import compute_insights
from floorwalker.analytics.sessions import Session, group_sessions
from floorwalker.application.errors import NotFoundError
from floorwalker.catalog import Catalog, Report, advice, format_warnings
from floorwalker.server.console import problems
from floorwalker.server.console.charts import render_chart
from floorwalker.server.console.context import PageContext
from floorwalker.taxonomy import load_taxonomy

MAX_EVENT_COUNT, _PAGE_SIZE = 100_000, 50
_MAX_INSPECTED_COUNT, _MAX_TYPE_COUNT = 10_000, 12


def load_activity(context: PageContext) -> ActivityReport:
    return compute_activity(context.read_period_events(), context.first_day, context.day_count)


def load_problems(context: PageContext) -> tuple[list[problems.FailedSearch], list[problems.FailedQuestion]]:
    sessions = _load_sessions(context)
    insights, shop = compute_insights(sessions, time.time(), problems.MAX_ROW_COUNT), context.shop
    return problems.list_failed_searches(insights, sessions, shop), problems.list_failed_questions(insights, shop)


def render_overview(context: PageContext) -> Response:
    report, cards = load_activity(context), []
    for title, name, format_value in (
        ("Conversations", "conversation_count", "{:,.0f}".format),
        ("Product clicks", "click_count", "{:,.0f}".format),
        ("Conversion", "conversion_rate", lambda rate: f"{100 * rate:.3g}%"),
        ("Revenue from conversations", "revenue", context.format_money),
    ):
        values = {day: getattr(activity, name) for day, activity in report.days.items()}
        chart = render_chart(title, values, format_value) if any(values.values()) else None
        cards.append((title, format_value(getattr(report.total, name) or 0), chart))
    return context.render_page("overview", report=report, cards=cards)


def render_problems(context: PageContext) -> Response:
    searches, questions = load_problems(context)
    return context.render_page("problems", searches=searches, questions=questions)


def render_conversations(context: PageContext) -> Response:
    text, page = context.query.get("text", "").casefold(), context.query.get("page", "")
    sessions = [
        session
        for session in reversed(_load_sessions(context))
        if not session.is_search and any(text in turn.value.casefold() for turn in session.turns)
    ]
    number = int(page) if page.isdecimal() and len(page) < 6 else 0
    selected = sessions[number * _PAGE_SIZE : (number + 1) * _PAGE_SIZE]
    has_next = len(sessions) > (number + 1) * _PAGE_SIZE
    return context.render_page("conversations", sessions=selected, number=number, has_next=has_next)


def render_transcript(context: PageContext) -> Response:
    if not (events := context.service.events.read_conversation(context.query.get("id", ""))):
        raise NotFoundError("The event log has no such conversation. It may have expired or been deleted.")
    return context.render_page("transcript", events=events)


def render_catalog(context: PageContext) -> Response:
    index, taxonomy = context.service.catalog_view.base.index, load_taxonomy()
    report, counts = index.report or Report(), index.statistics.type_counts
    suggestions = advice(Catalog(list(islice(index.scan_products(), _MAX_INSPECTED_COUNT)), report))
    parents = {taxonomy[id_].parent for id_ in counts}
    types = [(taxonomy[id_].name, count) for id_, count in counts.items() if id_ not in parents][:_MAX_TYPE_COUNT]
    return context.render_page(
        "catalog",
        report=report,
        status_counts=context.service.get_status(),
        statistics=index.statistics,
        warnings=format_warnings(report),
        suggestions=suggestions,
        inspected_count=min(_MAX_INSPECTED_COUNT, index.statistics.product_count),
        types=types,
    )


def _load_sessions(context: PageContext) -> list[Session]:
    return group_sessions(context.read_period_events(MAX_EVENT_COUNT))
