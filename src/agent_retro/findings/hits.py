"""From the times that one thing happened to the finding that says so."""

from __future__ import annotations

import collections
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agent_retro.agents.model import Session
from agent_retro.base.paths import portable
from agent_retro.findings.model import FAINT, Evidence, Finding, Kind, Occurrence, finding_id
from agent_retro.language.clauses import sentences
from agent_retro.signals.failures import Failure
from agent_retro.signals.refusals import Refusal

MAX_EVIDENCE = 5
MAX_NAME = 72
_BEFORE_THE_FIX = 3

Failed = tuple[Session, Failure]


class Hit(NamedTuple):
    occurrence: Occurrence
    evidence: Evidence
    variant: str = ""
    """Evidence shows the commonest variants, each once before any twice."""
    merit: float = 0.0
    fix: Evidence | None = None


def failure_hit(session: Session, failure: Failure, line: str = "", variant: str = "", cure: str = "") -> Hit:
    """It quotes `line`, or else the first diagnostic with its command. `cure` is a call to show too."""
    recovery = failure.recovery
    quote = line or result_quote("" if failure.guessed else failure.call, failure.line)
    hit = Hit(
        Occurrence(session.id, failure.step, failure.time, failure.calls, failure.seconds, failure.tokens),
        Evidence(session.id, failure.step, quote, failure.time),
        variant or failure.signature,
        merit=(len(quote) < 160) + (not failure.call.endswith("…")) - 2 * failure.guessed,
    )
    if recovery and recovery.step != failure.step and (recovery.call == cure or recovery.kind in ("path", "moved")):
        return hit._replace(fix=Evidence(session.id, recovery.step, recovery.call, failure.time, "agent"))
    return hit


def refusal_hit(session: Session, refusal: Refusal) -> Hit:
    """It quotes the person's reason, or else the call and what refused it."""
    quote = result_quote(refusal.call, refusal.message) or refusal.command
    cited = Evidence(session.id, refusal.step, quote, refusal.time, "tool" if refusal.message else "agent")
    if refusal.reason:
        cited = Evidence(session.id, refusal.reason_step, refusal.reason, refusal.time, "person")
    return Hit(Occurrence(session.id, refusal.step, refusal.time, 1), cited, merit=bool(refusal.reason))


def result_quote(call: str, result: str) -> str:
    """A call and what came of it, unless that repeats the call."""
    call = call.removesuffix("…")
    return result if call.removeprefix("…") in result else " … ".join(filter(None, (call, result)))


def assemble(kind: Kind, key: str, title: str, hits: Sequence[Hit], confidence: float, **fields: Any) -> Finding:
    """`key` names the cause. `confidence`, from 0 to 1, is how likely the owner is to act on such a finding."""
    hits = sorted(hits, key=lambda hit: (hit.occurrence.time, hit.occurrence.session, hit.occurrence.step))
    best = _best(hits)
    evidence = [hit.evidence for hit in best]
    if fix := next((hit.fix for hit in (*best, *hits) if hit.fix), None):
        evidence.insert(_BEFORE_THE_FIX, fix)
    fields.setdefault("faint", confidence <= FAINT)
    fields["terms"] = list(dict.fromkeys(filter(None, fields.get("terms", ()))))
    return Finding(
        id=finding_id(kind, key),
        kind=kind,
        title=title,
        sessions=list(dict.fromkeys(hit.occurrence.session for hit in hits)),
        evidence=evidence,
        occurrences=list({(hit.occurrence.session, hit.occurrence.step): hit.occurrence for hit in hits}.values()),
        score=confidence,
        **fields,
    )


def by_sessions(values: Iterable[tuple[str, str]]) -> list[tuple[str, int]]:
    """Of (session, value) pairs, each value that is not empty with its number of sessions, the commonest first."""
    counts = collections.Counter(value for _, value in set(values) if value)
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def commonest(values: Iterable[tuple[str, str]], limit: int = 3, least: int = 1) -> list[str]:
    return [value for value, sessions in by_sessions(values)[:limit] if sessions >= least]


def session_count(group: Iterable[tuple[Session, object]]) -> int:
    return len({session.id for session, _ in group})


def machine_of(session: Session) -> str:
    """Whose computer it ran on, as far as the bundle or the home folder tells."""
    home = re.match(r"(?:[A-Za-z]:)?/(?:Users|home)/([^/]+)", portable(session.cwd))
    return session.author or (home[1] if home else "")


def code(text: str) -> str:
    """As a code span, cut to a length that leaves room for the rest of a title."""
    text = " ".join(text.replace("`", "'").split())
    return f"`{text if len(text) <= MAX_NAME else text[: MAX_NAME - 1] + '…'}`"


def brief(message: str, width: int = 70) -> str:
    """A tool's message for a title: without its label and folders, and cut after a sentence or else a word."""
    message = re.sub(r"^\W*(?:(?i:error|fatal)[:\]]+ *|ERROR +)+", "", message)
    message = re.sub(r"(?<![\w:/])(?:[A-Z]:)?[\w.~-]*(?:[/\\][\w.@-]+)+[/\\](?=[\w.])", "", message)
    message = " ".join(message.split())
    if len(message) > width:
        message = next(iter(sentences(message)), message)
    return message if len(message) <= width else (message[:width].rpartition(" ")[0] or message[: width - 1]) + "…"


def shareable(path: str) -> str:
    return re.sub(r"^(?:[A-Z]:)?/(?:Users|home)/[^/]+", "~", path)


def listing(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def command_values(heads: Iterable[str]) -> list[str]:
    """Heads of commands as a trigger takes them."""
    return [shlex.join(head.split()) for head in heads if head[:1].isalnum()]


def _best(hits: Sequence[Hit]) -> list[Hit]:
    spread = dict(by_sessions((hit.evidence.session, hit.variant) for hit in hits))
    waiting = sorted(hits, key=lambda hit: (-spread.get(hit.variant, 0), -hit.merit, -hit.evidence.time))
    chosen: list[Hit] = []
    while waiting and len(chosen) < MAX_EVIDENCE:
        shown = {hit.variant for hit in chosen}
        fresh = (hit for hit in waiting if hit.variant not in shown and spread.get(hit.variant, 0) > 1)
        chosen.append(next(fresh, waiting[0]))
        waiting = [hit for hit in waiting if hit.evidence.session != chosen[-1].evidence.session]
    return chosen
