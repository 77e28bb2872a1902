"""What the agent and the person did around a message. None of it depends on the language that they write in."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from agent_retro.agents.model import Step
from agent_retro.signals.pushback.exchanges import Exchange, Turn

# These only hint at what a turn was about, so a search of the text does where a rule would need the parsed command.
_REVERTS = re.compile(r"git (?:revert|restore|reset|checkout (?:\S+ )?--)|--amend")
_SHIPS = re.compile(r"git (?:commit|add|push|status|log)|gh pr (?:create|merge)")
_READS_CI = re.compile(r"gh (?:run|pr checks)|glab ci")
_INSTRUCTIONS = re.compile(r"(?i)(?:claude|agents|gemini|memory|instructions)\.md$|[/\\](?:memory|rules)[/\\]")
_LONG_PAUSE_SECONDS = 1800
_BRIEF_CHARACTERS, _SHORT_REPORT_CHARACTERS = 25, 200
_SHORTEST_TELLING_LINE = 13


def lead_up(exchange: Exchange) -> dict[str, float]:
    """What came before the message."""
    message, turn = exchange.message, exchange.before
    last = turn.last
    commands = _commands(turn.calls[-8:])
    said = turn.words[-1].text if turn.words else ""
    facts: dict[str, float] = {
        "refusal": message.tag == "refusal",
        "queued": message.tag == "queued",
        "stopped": turn.interrupted or message.tag == "refusal",
        "wrote again": exchange.follows_message,
        "agent asked": agent_asked(turn),
        "agent's length": math.log(max(len(said), _SHORT_REPORT_CHARACTERS)) / 4,
    }
    facts["brief answer"] = facts["agent asked"] and not facts["stopped"] and len(message.text) <= _BRIEF_CHARACTERS
    if turn.interrupted and last and last.action:
        facts[f"stopped {'edit' if last.action == 'write' else last.action}"] = 1
    if exchange.has_calls:
        facts |= {
            "calls": math.log1p(len(turn.calls)) / 3,
            "only talk": not turn.calls,
            "edited": bool(turn.edits),
            "ever edited": bool(exchange.earlier_edits),
            "committed": "git commit" in commands,
            "pushed": "git push" in commands or "gh pr create" in commands,
            "merged": "gh pr merge" in commands,
            "errors": any(call.status == "error" for call in turn.calls[-3:]),
        }
    if last and last.time and message.time:
        pause = min(max(message.time - last.time, 0), 4 * _LONG_PAUSE_SECONDS)
        facts |= {"pause": (math.log1p(pause) - 4.5) / 2, "long pause": pause > _LONG_PAUSE_SECONDS}
    return facts


def agent_asked(turn: Turn) -> bool:
    ending = turn.words[-1].text[-200:] if turn.words else ""
    return "?" in ending or "？" in ending


def response(exchange: Exchange) -> dict[str, float]:
    """What the agent did about the message."""
    turn = exchange.after
    if not turn.last or not exchange.has_calls:
        return {}
    first_calls, first_edits = turn.calls[:3], turn.edits[:4]
    commands = _commands(first_calls)
    own_files = {edit.path for edit in exchange.earlier_edits}
    edits_at_once = any(call.action in ("edit", "write") for call in first_calls)
    facts: dict[str, float] = {
        "calls": math.log1p(min(len(turn.calls), 60)) / 3,
        "only talk": not turn.calls,
        "edits": bool(first_edits),
        "edits at once": edits_at_once,
        "reverts": bool(_REVERTS.search(commands)),
        "ships": not edits_at_once and bool(_SHIPS.search(commands)),
        "reads CI": bool(_READS_CI.search(commands)),
        "delegates": any(call.action in ("skill", "agent", "plan") for call in first_calls[:2]),
        "reads": bool(first_calls) and first_calls[0].action in ("read", "search"),
        "opens own work": any(call.path in own_files for call in first_calls[:2] if call.path),
        "writes instructions": any(_INSTRUCTIONS.search(edit.path) for edit in first_edits),
        "writes memory": any("/memory/" in edit.path.replace("\\", "/") for edit in turn.edits[:20]),
        "stopped": turn.interrupted,
    }
    if first_edits:
        first = first_edits[0]
        facts |= {
            "edits own work": first.path in own_files,
            "edits last work": any(edit.path == first.path for edit in exchange.before.edits),
            "starts a file": first.action == "write" and first.path not in own_files,
            "rewrites last work": _takes_back(first, exchange.before.edits[-10:]),
        }
    return facts


def _commands(calls: Sequence[Step]) -> str:
    return "\n".join([call.text[:300] for call in calls if call.action == "shell"])


def _takes_back(edit: Step, earlier: Sequence[Step]) -> bool:
    """Whether it removes a line that one of the earlier edits put in."""
    added = "\n".join([other.added for other in earlier if other.path == edit.path])
    lines = edit.removed.split("\n", 12)[:12] if added else []
    return any(
        len(line.strip()) >= _SHORTEST_TELLING_LINE and line in added and line not in edit.added for line in lines
    )
