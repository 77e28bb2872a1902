"""What editors, apps and chat bridges put round a person's words, or send in their place."""

from __future__ import annotations

import re

from agent_retro.agents.markup import attributes, between, without
from agent_retro.base.text import lazy_pattern

BY_APP = lazy_pattern(
    "|".join(
        (
            # Codex
            r"Automation: |<heartbeat>",
            r"The following is the Codex agent history",
            r"## Code review guidelines:",
            # Vibe Kanban
            r"Update the PR that was just created with a better title",
            r"There are uncommitted changes\. Please stage and commit them now",
            r"(?:Rebase|Merge|Cherry-pick|Revert) conflicts while ",
            # Schedulers, plugins and teams of agents
            r"\[(?:cron:|SYSTEM[ \]]|HEARTBEAT\b)",
            r"<<autonomous-loop",
            r"(?s:.{0,60})<(?:teammate|cross-session)-message",
        )
    )
)
"""Matches the start of a prompt that an app wrote whole."""

_ASIDE = lazy_pattern(
    r"<(context|timestamp|(?=[a-z]+[-_])"
    r"(?:(?:system|ide|editor|attached|open|hook|environment)[-_][\w-]+|user_info|current_note|browser_instruction"
    r"|[\w-]*[-_](?:reminder|context|metadata|selection)|manually_attached_\w+))[ >]"
)
_SPOKEN = lazy_pattern(r"^<(user[-_](?:query|message|request|prompt))>", re.MULTILINE)
_REQUEST = lazy_pattern(r"^## My request(?: for Codex)?:", re.MULTILINE)
_COMMENT = lazy_pattern(r"^Comment:\s(.*?)(?=^#{1,2} |\Z)", re.MULTILINE | re.DOTALL)
_ATTACHMENT_NOTE = "\nThe next image shows"
_APPS = lazy_pattern(r"You are working inside Conductor|\[@[^\]\n]{1,200}\]\((?:file|zed)://")
_CHATS = lazy_pattern(r"telegram|discord|slack|imessage|whatsapp|signal|matrix|teams|wechat|weixin|feishu|lark|chat")
_MACHINES = lazy_pattern(r"webhook|(?:\b|_)(?:cron|scheduler|alerts?|ci)\b|bot\]?$", re.IGNORECASE)


def without_asides(text: str) -> str:
    """Tags that a person uses to structure a prompt, and pasted markup, stay."""
    return without(text, tuple(dict.fromkeys(_ASIDE.findall(text)))[:20]) if "</" in text else text.strip()


def own_words(text: str) -> str:
    """The prompt without the context that its sender's editor added."""
    text = without_asides(text)
    if text.startswith(("<", "[")) and (spoken := _SPOKEN.search(text)):
        return between(text, spoken[1])
    if "## My request" in text and not BY_APP.match(text) and len(parts := _REQUEST.split(text)) > 1:
        said = [*_COMMENT.findall(parts[0]), parts[-1].partition(_ATTACHMENT_NOTE)[0]]
        return "\n".join(filter(None, map(str.strip, said))) or "[attachment]"
    return text


def shows_an_app(text: str) -> bool:
    """Whether the prompt bears the mark of an app in which people type."""
    return bool(_APPS.search(text, 0, 2000))


def chat_messages(text: str) -> str:
    """What people sent through a chat that is bridged into the session. Webhooks and bots use the same tag."""
    sent = []
    if text.lstrip().startswith(("<channel ", "A message arrived from ")):
        for element in text.split("</channel>")[:-1]:
            opening, _, body = element.partition("<channel ")[2].partition('">')
            fields = attributes(opening + '"')
            source, user = fields.get("source", ""), fields.get("user") or fields.get("sender") or ""
            chat = _CHATS.search(source) or (user and "chat_id" in fields)
            automatic = "bot_id" in fields or fields.get("is_bot") == "true"
            if chat and not automatic and not _MACHINES.search(source) and not _MACHINES.search(user):
                sent.append(body.strip())
    return "\n".join(sent)
