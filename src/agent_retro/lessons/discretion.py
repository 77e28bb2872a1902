"""What must not be written: a secret anywhere, and a home path or a person's name in a team's file."""

from __future__ import annotations

import re
from pathlib import Path

from agent_retro.base.git import git
from agent_retro.base.privacy import load_redactor
from agent_retro.base.projects import Project

_RECENT_COMMITS = "300"
_NOTHING = "(?!)"
_HOME = (
    r"(?:(?<![\w./~-])/(?:home|Users)/|\b[A-Za-z]:[\\/]+Users[\\/]+|/(?:mnt/)?[a-z]/Users/)"
    r"(?!(?:Shared|Public)\b)[\w.-]+"
)
_MAIL = r"\b(?!git@|no-?reply@)[\w.+-]{1,64}@(?!example\.)(?:[A-Za-z][\w-]*\.)+[A-Za-z]{2,}\b"
# Account names that are everyday words, and so name nobody.
_IMPERSONAL = re.compile(
    r"dev(?:eloper)?|root|user|admin|test(?:er)?|home|code|node|app|runner|build|ci|bot|agent|ubuntu|debian|docker"
    r"|claude(?: code)?|codex|copilot|gemini|cursor(?: agent)?|github(?: actions?)?|git|vscode|work|main|unknown",
    re.I,
)


def secret_in(text: str, known: str = "") -> bool:
    """Whether the text holds a secret that `known`, the text that it replaces, does not."""
    kept = set(load_redactor().redact(text).split())
    return any(word not in kept and word not in known for word in text.split())


def private_part(project: Project, text: str, known: str = "") -> str:
    """Describes what in the text is one person's, if anything is. What `known` already holds is no news to the team."""
    known = " ".join((known, *project.remotes, project.name))
    for what, pattern, _ in _private_patterns(project):
        if found := next((match for match in re.findall(pattern, text) if match not in known), None):
            return f"{what} ({found})"
    return ""


def impersonal(project: Project, text: str) -> str:
    """The text with a stand-in for each private part."""
    for _, pattern, stand_in in _private_patterns(project):
        text = re.sub(pattern, stand_in, text)
    return text


def _private_patterns(project: Project) -> list[tuple[str, str, str]]:
    home = re.escape(str(Path.home())) + r"(?![\w.-])" if len(Path.home().parts) > 2 else _NOTHING
    names = "|".join(map(re.escape, _names(project))) or _NOTHING
    return [
        ("a home path", f"{home}|{_HOME}", "~"),
        ("a mail address", _MAIL, "(an address)"),
        ("a person's name", rf"(?<![\w/.-])(?:{names})(?![\w/-])", "(a person)"),
    ]


def _names(project: Project) -> list[str]:
    """The user's own in any form, and the full names of the repository's recent authors."""
    own = (git(project.checkout, "config", "user.name") or "").strip()
    authors = (git(project.checkout, "log", "-n", _RECENT_COMMITS, "--no-show-signature", "--format=%an") or "").split(
        "\n"
    )
    names = [*(name for name in authors if " " in name), own, *own.split()]
    if Path.home().parent.name in ("home", "Users"):
        names.append(Path.home().name)
    return [name for name in dict.fromkeys(names) if len(name) > 2 and not _IMPERSONAL.fullmatch(name)]
