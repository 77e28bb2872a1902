"""The `[judge]` table of the user's settings. A team's file has no say: it must never choose where evidence goes."""

from __future__ import annotations

import dataclasses
import ipaddress
import urllib.parse

from agent_retro.base.errors import RetroError
from agent_retro.base.settings import read_settings, settings_file

CLIENTS = ("claude", "codex")
LEAST_BUDGET = 1000


@dataclasses.dataclass(frozen=True)
class JudgeSettings:
    backend: str = ""
    """`claude`, `codex`, or the address of an OpenAI-compatible server. Empty: the first client that is installed."""
    model: str = ""
    api_key_variable: str = ""
    """The environment variable that holds the server's key."""
    budget: int = 60_000
    """At most this many tokens are sent in one run."""
    timeout_seconds: float = 600.0
    """For one page."""


def judge_settings(backend: str = "", model: str = "") -> JudgeSettings:
    """The user's settings, under what the command line says. Their model and key go only to their own back end."""
    settings = read_settings("judge", JudgeSettings)
    if settings.budget < LEAST_BUDGET or not 0 < settings.timeout_seconds <= 3600:
        raise RetroError(
            f"{settings_file()}: in [judge], `budget` must be {LEAST_BUDGET} or more, "
            "and `timeout_seconds` above 0 and at most 3600."
        )
    if backend and backend.rstrip("/") != settings.backend.rstrip("/"):
        model = model or ("" if settings.backend else settings.model)
        settings = dataclasses.replace(settings, backend=backend, model="", api_key_variable="")
    if settings.backend and settings.backend not in CLIENTS:
        _check_address(settings)
    return dataclasses.replace(settings, model=model or settings.model)


def is_local(address: str) -> bool:
    host = urllib.parse.urlsplit(address).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _check_address(settings: JudgeSettings) -> None:
    try:
        parts = urllib.parse.urlsplit(settings.backend)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise RetroError(
            f"{settings.backend!r} is no judge. Name claude, codex, or an address such as http://localhost:11434/v1."
        )
    if parts.username or parts.password or parts.query:
        raise RetroError("The judge's address must hold no password or query. For a key, set `api_key_variable`.")
    if settings.api_key_variable and parts.scheme == "http" and not is_local(settings.backend):
        raise RetroError(f"The judge's key would go to {parts.hostname} unencrypted. Use an https address.")
