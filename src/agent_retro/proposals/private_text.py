"""What must not be written: a secret anywhere; in a team's file, a home path, a name or a command's value."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.git import git
from agent_retro.base.privacy import load_redactor
from agent_retro.base.projects import Project
from agent_retro.base.text import harmless
from agent_retro.findings.model import Evidence
from agent_retro.findings.safety import values_in
from agent_retro.history.history import History
from agent_retro.proposals.model import Proposal

_RECENT_COMMITS = "300"
_CHOSEN_WORD = re.compile(r"[a-z_=-]{1,24}|[A-Z_]{1,8}")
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


def check_discretion(history: History, draft: Proposal) -> None:
    moving = "\n".join(line for change in draft.changes for line in change.old_lines)
    public = "\n".join(line for change in draft.changes if change.file in draft.shared for line in change.old_lines)
    if secret_in(draft.reason) or (draft.request and secret_in(draft.request.how_to_apply)):
        raise RetroError("The reason holds what looks like a secret. Say where it is kept, not what it is.")
    for change in draft.changes:
        text = "\n".join([*change.new_lines, *(addition.section for addition in change.additions)])
        shared = change.file in draft.shared
        if secret_in(text, public if shared else moving):
            raise RetroError(
                f"The new text of {change.file} holds what looks like a secret. Say where it is kept instead."
            )
        if any(harmless(line) != line and line not in moving for line in text.split("\n")):
            raise RetroError(f"The new text of {change.file} holds control characters. Give it as plain text.")
        if shared and (
            private := private_part(history.project, text, public)
            or copied_value(history, text, draft.evidence, public)
        ):
            raise RetroError(
                f"{change.file} is the team's, and the new text holds {private}. Reword it, or use the target memory."
            )


def copied_value(history: History, text: str, evidence: Sequence[Evidence], known: str = "") -> str:
    """Describes a value that the text has from a call in the cited sessions, if it has one.

    A plain word, as in `NODE_ENV=test`, passes: retro's own drafts hold none, so somebody chose to write it.
    """
    values = [value for value in values_in(text, history.project.checkout) if value not in known]
    values = [value for value in values if not _CHOSEN_WORD.fullmatch(value)]
    for session in dict.fromkeys(cited.session for cited in evidence) if values else ():
        for step in history.steps(history.session(session)):
            if step.kind == "call" and any(value in step.text or value in step.output for value in values):
                return "a value from a command or its output"
    return ""


def values_in_trigger(project: Project, trigger: object, key: str = "") -> bool:
    if isinstance(trigger, dict):
        return any(values_in_trigger(project, value, name) for name, value in trigger.items())
    if isinstance(trigger, list):
        return any(values_in_trigger(project, item, key) for item in trigger)
    return bool(values_in(f"`{trigger}`" if key == "command" else str(trigger), project.checkout))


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
