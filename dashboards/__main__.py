"""The dashboard's server. `fonds dashboard` starts it, with the host, the port or "", and whether to open a browser."""

import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

import fonds
from fonds.dashboards import access
from fonds.dashboards.app import main
from fonds.dashboards.session import opened

# By default Streamlit listens on every interface, sends usage statistics, shows tracebacks and exports formulas.
_STREAMLIT = {
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": 200,
    "browser.gatherUsageStats": False,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "client.showErrorDetails": "none",
    "client.toolbarMode": "minimal",
    "client.disableDataExport": True,
    "runner.postScriptGC": False,
    "theme.base": "light",
    "theme.primaryColor": "#8a3b12",
    "theme.backgroundColor": "#faf7f0",
    "theme.secondaryBackgroundColor": "#ffffff",
    "theme.textColor": "#2b2620",
    "theme.borderColor": "#d9cfba",
    "theme.linkColor": "#8a3b12",
    "theme.showWidgetBorder": True,
    "theme.headingFont": "serif",
    "theme.baseRadius": "6px",
}


def serve(host: str, port: str, browser: str) -> None:
    token = access.new_token(opened(staff=False).settings.staff)

    @asynccontextmanager
    async def announced(_: object) -> AsyncIterator[None]:
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        home = f"http://{name}:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath').strip('/')}"
        link = f"{home}?token={token}" if token else home
        print(f"\nVisitors: {home}\nStaff:    {link if token else 'sign in there'}\n", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        yield

    chosen = {"server.address": host} | ({"server.port": int(port)} if port else {})
    st.App(main, lifespan=announced, middleware=[Middleware(access.TokenGate)]).run(config=_STREAMLIT | chosen)


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:])
    except fonds.FondsError as error:
        print(f"fonds: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        pass
