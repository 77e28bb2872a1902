"""The report as one HTML file that loads nothing."""

from __future__ import annotations

import base64
import collections
import hashlib
import re
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from agent_retro import __version__
from agent_retro.base.text import count
from agent_retro.findings.ranking import PAGE_PLACES
from agent_retro.views.finding import STATUSES
from agent_retro.views.lessons import percent
from agent_retro.views.output import duration, rewording
from agent_retro.views.quotes import fit_result
from agent_retro.views.report import charts
from agent_retro.views.suggestions import suggested, suggesting

_BRIEF_COLUMNS = 125
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def render(report: dict[str, Any]) -> str:
    """Only its own style and script may run, by their hashes, so even text that escaped could do nothing."""
    style, script = _asset("report.css"), _asset("report.js")
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        count=count, percent=percent, duration=duration, day=_day, short=_short, code=_code, command=_command
    )
    environment.filters.update(suggesting=suggesting, plural="{}s".format, tally=collections.Counter)
    environment.filters.update(brief=lambda quote: fit_result(quote, _BRIEF_COLUMNS))
    environment.globals.update(
        report=report, charts=charts, page_items=PAGE_PLACES, statuses=STATUSES, version=__version__
    )
    page = environment.get_template("page.html")
    return page.render(policy=Markup(policy), style=Markup(style), script=Markup(script))


def _asset(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _command(command: str) -> str:
    return rewording.get()(suggested(command))


def _code(text: str) -> Markup:
    """Escaped, with what stands between backticks as code."""
    pieces = re.split(r"`([^`]+)`", rewording.get()(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(pieces))


def _day(iso: str, year: bool = False) -> str:
    """`2026-03-02` as `2 Mar`, in any locale."""
    if not (parts := re.fullmatch(r"(\d+)-(\d\d)-(\d\d)", iso)):
        return iso
    return f"{int(parts[3])}\xa0{_MONTHS[int(parts[2]) - 1]}" + f"\xa0{parts[1]}" * year


def _short(number: float) -> str:
    """Three digits at most: 950, 12.3k, 4M."""
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{float(f'{number / size:.3g}'):g}{letter}"
    return f"{number:.3g}"
