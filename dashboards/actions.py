"""Templates with things to click. A whole list of hits is one element, which a browser draws far faster than widgets.

What comes back from the browser is anyone's input: it goes through the API as the one who asks may use it.
"""

import logging
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

import fonds
from fonds.dashboards.picks import add_pick, drop_pick
from fonds.dashboards.session import archive, is_staff
from fonds.dashboards.widgets import html_of
from fonds.dashboards.wording import verbatim

_THANKS = {
    "yes": "Thank you. That helps the next person who looks.",
    "no": "Thank you. It will rank a little lower.",
    "correction": "Thank you. Staff will check your correction.",
}


def verdicts(query: object) -> dict[int, str]:
    """What this reader has said of the hits of a search. It is forgotten with their tab."""
    said = st.session_state.get("said", {})
    return {int(of): verdict for (of, asked, verdict) in said if asked == repr(query) and verdict in ("yes", "no")}


def _say(act: dict[str, Any]) -> str | None:
    verdict, said = act["verdict"], st.session_state.setdefault("said", {})
    key = str(act["of"]), repr(act.get("text") or act.get("query")), verdict
    if key not in said and not (verdict == "opened" and is_staff()):
        said[key] = archive().give_feedback(act["of"], verdict, act.get("query"), text=act.get("text"))
    return (
        "Saved. It can be undone on the Feedback page." if is_staff() and verdict in _THANKS else _THANKS.get(verdict)
    )


def _act(key: str) -> None:
    act, notice = st.session_state[key].get("act") or {}, None
    st.session_state[f"{key}.acts"] = st.session_state.get(f"{key}.acts", 0) + 1
    try:
        if "pick" in act:
            add_pick(act["pick"])
        if "drop" in act:
            drop_pick(act["drop"])
        if "approve" in act:
            archive().approve(act["approve"])
        if "undo" in act:
            archive().undo(act["undo"])
        if "verdict" in act:
            notice = _say(act)
    except fonds.BadInputError as error:
        notice = verbatim(str(error))
    except Exception:
        logging.getLogger(__name__).exception("A click failed")
        notice = "That could not be saved. Please tell the staff."
    if notice and act.get("verdict") != "opened":
        st.toast(notice)


@cache
def _component() -> Any:
    script = (files(__package__) / "actions.js").read_text(encoding="utf-8")
    return st.components.v2.component("fonds", html="<div></div>", js=script, isolate_styles=False)


def show(template: str, /, **values: Any) -> None:
    listens = archive().settings.feedback or is_staff()
    html = html_of(template, staff=is_staff(), listens=listens, **values)
    key = f"shown.{template}"
    _component()(
        key=key, data={"html": html, "acts": st.session_state.get(f"{key}.acts")}, on_act_change=lambda: _act(key)
    )
