import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from floorwalker.analytics.insights import Abandonment, Insights, compute_insights
from floorwalker.analytics.sessions import group_sessions
from floorwalker.cli.evaluation_arguments import add_json_argument, parse_positive_integer, print_json, print_rows
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.events import log_path, read_events

_SECONDS_PER_DAY = 24 * 60 * 60


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a catalog that was served, a --data directory or an event log")
    add("--days", type=parse_positive_integer, metavar="N", help="only conversations of the last N days")
    add("--top", type=parse_positive_integer, default=20, metavar="N", help="rows in each table (default: 20)")
    add_json_argument(parser)


def run_command(options: Namespace) -> None:
    now, sessions = time.time(), group_sessions(read_events(_find_event_log(options.source)))
    if options.days:
        sessions = [session for session in sessions if now - session.turns[-1].time <= options.days * _SECONDS_PER_DAY]
    insights = compute_insights(sessions, now, options.top)
    if options.json:
        print_json(insights)
    else:
        _print_insights(insights)


def _find_event_log(source: str) -> Path:
    if log_path(source).exists():
        return log_path(source)
    if Path(source).is_dir() or Path(source).suffix in (".sqlite", ".jsonl"):
        return Path(source)
    raise EvaluationError(f"{source} has no event log. If it was served with --data, pass that directory.")


def _print_insights(insights: Insights) -> None:
    print(
        f"Searches: {insights.search_count:,}. Conversations: {insights.conversation_count:,}, of which "
        f"{insights.converted_count:,} led to a product, {insights.active_count:,} may still be active and "
        f"{insights.abandoned_count:,} ended with nothing "
        f"({insights.abandoned_without_match_count:,} on a page with no exact match).\n"
    )
    requests = [[row.constraints, f"{row.session_count:,}", row.example] for row in insights.zero_result_requests]
    print_rows([["Wishes", "Shoppers", "For example"], *requests], "Asked for and not found")
    words = [[word, f"{count:,}"] for word, count in insights.unknown_words.items()]
    print_rows([["Word", "Shoppers"], *words], "Not understood")
    questions = [[row.question, row.product or "", f"{row.session_count:,}"] for row in insights.unanswered_questions]
    print_rows([["Question", "Product", "Shoppers"], *questions], "Asked and not answered")
    for title, steps in (("turn", insights.by_turn), ("question", insights.by_question)):
        print_rows([[title.title(), "Reached", "Gave up", "Share"], *map(_build_row, steps)], f"Gave up, by {title}")


def _build_row(abandonment: Abandonment) -> list[str]:
    reached, abandoned = abandonment.reached_count, abandonment.abandoned_count
    return [abandonment.step, f"{reached:,}", f"{abandoned:,}", f"{abandoned / reached:.0%}"]
