"""Who is staff. Nobody is by their address: a reading-room PC and a proxy are on loopback too."""

import os
import re
import secrets
from collections.abc import Sequence
from urllib.parse import quote

import streamlit as st
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

import fonds

_token: str | None = None


def new_token(staff: Sequence[str]) -> str | None:
    """With a list of staff there is none: they sign in."""
    global _token
    if staff and not (st.secrets.load_if_toml_exists() and "auth" in st.secrets):
        raise fonds.BadInputError("The setting staff needs OIDC: write an [auth] table in .streamlit/secrets.toml.")
    if (given := os.environ.pop("FONDS_STAFF_TOKEN", "")) and not re.fullmatch(r"[\w-]{16,}", given, re.ASCII):
        raise fonds.BadInputError("FONDS_STAFF_TOKEN must be 16 or more letters, digits, - or _.")
    _token = None if staff else given or secrets.token_urlsafe(32)
    return _token


def _is_token(given: str | None) -> bool:
    return bool(_token and given and secrets.compare_digest(given.encode(errors="replace"), _token.encode()))


def _cookie() -> str:
    return f"fonds-staff-{st.get_option('server.port')}"  # browsers share cookies between ports


class TokenGate:
    """Moves the token from the link into a cookie, so that the links which staff share do not carry it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not {"token", "sign-out"} & set((request := Request(scope)).query_params):
            return await self.app(scope, receive, send)
        rest = request.url.remove_query_params(["token", "sign-out"]).query
        response = RedirectResponse(f"/{quote(scope['path'].lstrip('/'))}{'?' * bool(rest)}{rest}", 303)
        if "sign-out" in request.query_params:
            response.delete_cookie(_cookie())
        elif _is_token(given := request.query_params["token"]):
            response.set_cookie(_cookie(), given, httponly=True, secure=request.url.scheme == "https")
        return await response(scope, receive, send)


def signed_in() -> bool:
    return bool(st.user.get("is_logged_in"))


def is_staff(staff: Sequence[str]) -> bool:
    """Some providers let anyone claim an address, so it must be one that they have verified."""
    if not staff:
        return _is_token(st.context.cookies.get(_cookie()))
    listed = str(st.user.get("email")).lower() in {address.lower() for address in staff}
    return signed_in() and listed and st.user.get("email_verified") in (True, "true")
