"""Routes console requests. The login and CSRF checks are here, so that no page can omit them."""

import secrets
from collections.abc import Callable
from pathlib import Path

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from floorwalker.application.service import Service
from floorwalker.errors import FloorwalkerError, UnavailableError
from floorwalker.server.console import exports, report_pages, rule_pages
from floorwalker.server.console.context import PageContext, redirect_to
from floorwalker.server.console.sessions import SESSION_TTL_SECONDS, SessionStore

PAGES: dict[tuple[str, str], Callable[[PageContext], Response]] = {
    ("GET", ""): lambda _: redirect_to("overview"),
    ("GET", "overview"): report_pages.render_overview,
    ("GET", "problems"): report_pages.render_problems,
    ("GET", "conversations"): report_pages.render_conversations,
    ("GET", "transcript"): report_pages.render_transcript,
    ("GET", "catalog"): report_pages.render_catalog,
    ("GET", "export"): exports.export_table,
    ("GET", "rules"): rule_pages.render_rules,
    ("GET", "rule"): rule_pages.render_editor,
    ("GET", "preview"): rule_pages.render_preview,
    ("POST", "rule"): rule_pages.submit_rule,
    ("POST", "delete-rule"): rule_pages.delete_rule,
    ("POST", "revert-change"): rule_pages.revert_change,
}
_COOKIE = "floorwalker_console"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # with no-referrer, browsers send "Origin: null" for a form
    "Cache-Control": "no-store",
}


class Console:
    def __init__(self, service: Service) -> None:
        self._service, self._sessions = service, SessionStore(service.store, service.settings.admin_token)

    def handle_request(self, request: Request, form: QueryParams) -> Response:
        """Return the response to `request`, whose posted fields are `form`. It blocks."""
        context = PageContext(self._service, request.query_params, form)
        try:
            response = self._dispatch_request(request, context)
        except UnavailableError:
            raise
        except FloorwalkerError as error:
            response = context.render_page("error", 400, message=str(error))
        response.headers.update(_HEADERS)
        return response

    def _dispatch_request(self, request: Request, context: PageContext) -> Response:
        route = "POST" if request.method == "POST" else "GET", request.path_params["page"]
        if route == ("GET", "console.css"):
            return FileResponse(Path(__file__).parent / "console.css")
        if route[1] == "login":
            return self._log_in(request, context)
        if not self._sessions.is_valid(session_id := request.cookies.get(_COOKIE, "")):
            return context.render_page("login", 401, error=None)
        context.csrf_token = self._sessions.get_csrf_token(session_id)
        posted_token = context.form.get("csrf_token", "")
        if route[0] == "POST" and not secrets.compare_digest(posted_token.encode(), context.csrf_token.encode()):
            return context.render_page("error", 403, message="The form is from another session. Reload it and retry.")
        if route == ("POST", "logout"):
            self._sessions.delete_session(session_id)
            return redirect_to("login")
        if route not in PAGES:
            return context.render_page("error", 404, message="The console has no such page.")
        return PAGES[route](context)

    def _log_in(self, request: Request, context: PageContext) -> Response:
        if request.method != "POST":
            return context.render_page("login", error=None)
        if not (session_id := self._sessions.create_session(context.form.get("token", ""))):
            return context.render_page("login", 401, error="That is not the admin token.")
        response, public_url = redirect_to("overview"), self._service.settings.public_url or ""
        is_https = request.url.scheme == "https" or public_url.lower().startswith("https:")
        # Without a path, the cookie is limited to the console's directory, under any prefix that a proxy adds.
        response.set_cookie(
            _COOKIE, session_id, SESSION_TTL_SECONDS, path=None, secure=is_https, httponly=True, samesite="strict"
        )
        return response
