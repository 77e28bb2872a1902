"""The findings beside all their evidence, since a judge that reads page by page cites likenesses and adds details."""

from __future__ import annotations

from collections.abc import Sequence

from agent_retro.base.text import one_line
from agent_retro.findings.model import Finding
from agent_retro.findings.ranking import for_a_page
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.judge.background import nearest, nearest_rules, skill_passages
from agent_retro.judge.excerpts import cut, message_lines
from agent_retro.judge.pages import PAGE_BYTES, Page, pages_of
from agent_retro.judge.prompt import SECOND_LOOK
from agent_retro.language.wording import key_words

_SESSIONS, _QUOTE, _NOTE = 14, 200, 1400
_RULE, _RULES_BYTES, _SKILLS_BYTES = 500, 700, 400


def second_look(
    history: History, findings: Sequence[Finding], notes: Sequence[str] = (), size: int = PAGE_BYTES
) -> list[Page]:
    """In their order. Each of the `notes` begins with the id of its finding."""
    messages, skills = message_lines(history), skill_passages(history)
    instructions = load_instructions(history.project)

    def text(finding: Finding) -> str:
        own = [f"Note on {cut(note, _NOTE)}" for note in dict.fromkeys(notes) if note.startswith(finding.id)]
        return "\n".join(["", *_lines(history, finding, messages), *_nearest(finding, instructions, skills), *own])

    return pages_of(history, SECOND_LOOK, map(text, for_a_page(findings)), size)


def _lines(history: History, finding: Finding, messages: dict[str, dict[int, str]]) -> list[str]:
    status = f"{finding.status} at {finding.place.file}:{finding.place.line}" if finding.place else finding.status
    status += f" ({finding.unheard} says so, and does not load by itself)" * bool(finding.unheard)
    lines = [f"## {finding.id} {finding.kind}, {status}, by the {finding.worded_by}: “{one_line(finding.title, 160)}”"]
    lines += ["It can be dropped, but not reworded."] * (finding.kind == "rule")
    said = {
        "Lesson": finding.lesson,
        "Rewrite": finding.mended.text.strip() if finding.mended else "",
        "Advice": finding.advice,
        "Cause": finding.cause,
        "Steps": " | ".join(finding.steps),
    }
    lines += [f"{name}: “{cut(text, 700)}”" for name, text in said.items() if text]
    firsts = {cited.session: cited for cited in reversed(finding.evidence)}
    for cited in list(firsts.values())[::-1][:_SESSIONS]:
        quoted = f"{history.session(cited.session).short}:{cited.step} “{cut(cited.quote, _QUOTE)}”"
        whole = messages.get(cited.session, {}).get(cited.step, "").partition(" [then ran")[0]
        lines.append(f"- {whole if 0 < len(whole) < 2 * _QUOTE else quoted}")
    if len(finding.sessions) > min(len(firsts), _SESSIONS):
        lines.append(f"- and more: {len(finding.sessions)} sessions in all")
    return lines


def _nearest(finding: Finding, instructions: Instructions, skills: Sequence[str]) -> list[str]:
    about = f"{finding.title} {finding.lesson}"
    rules = nearest_rules(instructions, about, _RULES_BYTES, _RULE)
    rules += nearest(skills, key_words(about), _SKILLS_BYTES)
    return ["Nearest written rules:", *rules] if rules else []
