"""What a page handler is given, and how it responds."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.datastructures import QueryParams
from starlette.responses import HTMLResponse, RedirectResponse, Response

from floorwalker.application.service import Service
from floorwalker.events import Event, EventLog
from floorwalker.events.log import LOG_FILE, decode_event
from floorwalker.nlg import load_localizer
from floorwalker.shop import Shop

PERIODS, _DEFAULT_PERIOD = (7, 30, 90), 30  # in days


@dataclass
class PageContext:
    service: Service
    query: QueryParams
    form: QueryParams  # empty unless the request is a POST
    csrf_token: str = ""  # empty before the login

    @cached_property
    def shop(self) -> Shop:
        return self.service.shop

    @property
    def day_count(self) -> int:
        return next((days for days in PERIODS if self.query.get("days") == str(days)), _DEFAULT_PERIOD)

    @property
    def first_day(self) -> date:
        return date.today() - timedelta(self.day_count - 1)

    def read_period_events(self, max_count: int | None = None) -> Iterator[Event]:
        """Yield this machine's events of the selected period, or the latest `max_count` of them."""
        start_time = datetime.combine(self.first_day, time()).timestamp()
        with closing(EventLog(self.service.settings.data_directory / LOG_FILE, read_only=True)) as log:
            yield from map(decode_event, log.scan_rows(start_time, max_count))

    def get_title(self, product_id: str) -> str:
        """Return the title of `product_id`, or that id if the catalog no longer has it."""
        product = self.service.catalog_view.base.product(product_id)
        return product.title if product else product_id

    def format_money(self, amount: float) -> str:
        return load_localizer().format_money(round(amount, 2), self.service.catalog_view.base.index.statistics.currency)

    def render_page(self, template: str, status: int = 200, **values: Any) -> Response:
        """Return templates/`template`.html, rendered with `values`, as a response with `status`."""
        page = _load_templates().get_template(f"{template}.html")
        return HTMLResponse(page.render(context=self, template=template, **values), status)


def build_url(page: str, /, **parameters: object) -> str:
    """Return the relative URL of `page` with the non-empty `parameters`. It also works under a proxy's path prefix."""
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{page}?{query}" if query else page


def redirect_to(page: str, /, **parameters: object) -> Response:
    """Return a redirect to `build_url(page, **parameters)`."""
    return RedirectResponse(build_url(page, **parameters), 303)


def _format_time(value: float | datetime) -> str:
    local = datetime.fromtimestamp(value if isinstance(value, float | int) else value.timestamp())
    return f"{local.day} {local:%b %Y, %H:%M}"


@cache
def _load_templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.globals |= {"url": build_url, "PERIODS": PERIODS}
    environment.filters |= {"time": _format_time, "count": "{:,}".format, "percent": "{:.1%}".format}
    return environment
