"""Playwright cannot drive a distribution's Firefox, so a script in the page plays the shopper."""

import json
import subprocess
from pathlib import Path

from .shop_site import SHOPIFY_HEAD

# Loopback bypasses the proxy, so Firefox's background requests go to the stand-in site, which refuses them.
PROXY_PREFERENCES = {"network.proxy.type": 1, "network.proxy.http": "127.0.0.1", "network.proxy.ssl": "127.0.0.1"}


def test_a_whole_visit_in_firefox(find_program, server, site, tmp_path):
    ports = dict.fromkeys(["network.proxy.http_port", "network.proxy.ssl_port"], site.server_port)
    preferences = PROXY_PREFERENCES | ports | {"network.proxy.failover_direct": False}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (tmp_path / "user.js").write_text("".join(lines))
    script = Path(__file__).with_name("firefox_visit.js").read_text()
    widget_tag = f'<script src="{server.base_url.join("/widget.js")}" async></script>'
    site.pages["/firefox.html"] = f"<!doctype html>{SHOPIFY_HEAD}{widget_tag}<script>{script}</script>"
    site.cart_items.clear()
    command = [find_program("firefox", "firefox-esr"), "--headless", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen([*command, f"{site.url}/firefox.html"]) as firefox:
        try:
            report = site.reports.get(timeout=120)
        finally:
            firefox.terminate()
    assert report == {"outcome": "Added to your cart.", "total": "$89.90", "layout": "grid"}
    assert site.cart_items == [(1061, 1), (2000, 1)]
