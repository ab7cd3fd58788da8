import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from floorwalker import Shop

LISTINGS = {
    "shell": ("Storm Jacket", "Red", 90, "Waterproof nylon with a hood"),
    "blazer": ("Office Jacket", "Red", 80, "Tailored wool with a notched lapel"),
    "fleece": ("Trail Jacket", "Blue", 40, "Brushed fleece with zipped pockets"),
    "denim": ("Weekend Jacket", "Black", 60, "Washed denim with metal buttons"),
    "brolly": ("Compact Umbrella", "Black", 20, "Folds to fit a bag"),
    "mug": ("Camp Mug", "White", 12, "Enamel with a rolled rim"),
}
PAGE = """# Help

## Returns

You can return unworn goods within 30 days.

## Delivery

Orders ship within 2 working days.

## Repairs

Our workshop mends torn seams for free.
"""


def build_output(spans):
    spans = [dict(zip(("label", "text", "meaning"), (*span, ""), strict=False)) for span in spans]
    return {"intents": ["search"], "spans": spans, "products": [], "types": [], "words": [], "passages": []}


class MockEndpoint(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint on loopback. `write_response` writes each reply."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.closing = [], threading.Event()
        self.set_output()

    def set_output(self, *spans, **fields):
        self.set_content(json.dumps(build_output(spans) | fields))

    def get_last_prompt(self):
        return json.loads(self.requests[-1].body["messages"][-1]["content"])

    def set_content(self, content):
        usage = {"prompt_tokens": 211, "completion_tokens": 17}
        self.set_response(200, json.dumps({"choices": [{"message": {"content": content}}], "usage": usage}).encode())

    def set_response(self, status, body, **headers):
        def write_response(handler):
            handler.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                handler.send_header(name, value)
            handler.end_headers()
            handler.wfile.write(body)

        self.write_response = write_response


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self)
        self.server.write_response(self)

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with MockEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(scope="session")
def catalog(tmp_path_factory):
    path = tmp_path_factory.mktemp("llm") / "shop.csv"
    rows = [",".join(map(str, (name, *listing))) for name, listing in LISTINGS.items()]
    path.write_text("\n".join(["id,title,color,price,description", *rows]))
    (path.parent / "pages").mkdir()
    (path.parent / "pages" / "help.md").write_text(PAGE)
    (path.parent / "floorwalker.toml").write_text('pages = "pages"')
    return path


@pytest.fixture
def offline(catalog, monkeypatch):
    monkeypatch.setenv("FLOORWALKER_HOME", str(catalog.parent))
    for name in ("URL", "MODEL", "KEY", "DEADLINE", "EXPAND", "WHEN", "DAILY_TOKENS", "PARAMETERS"):
        monkeypatch.delenv(f"FLOORWALKER_LLM_{name}", raising=False)
    return Shop.open(catalog)


@pytest.fixture
def open_shop(offline, catalog, model, monkeypatch):
    def open_with(**settings):
        for name, value in ({"url": model.url, "when": "always", "deadline": "30"} | settings).items():
            monkeypatch.setenv(f"FLOORWALKER_LLM_{name.upper()}", value)
        return Shop.open(catalog)

    return open_with
