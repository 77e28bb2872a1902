"""A proposal at the terminal, as JSON, and as the description of a pull request."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

import msgspec

from agent_retro.agents.model import short_id
from agent_retro.base.text import count, one_line
from agent_retro.instructions.model import AGENT_NAMES
from agent_retro.proposals.contradictions import Contradiction
from agent_retro.proposals.model import Proposal, Reach
from agent_retro.views.output import Tone, date, iso_time, styled

_MOST_QUOTES = 5
_LESSON_RECORDS = ".retro/lessons/"
_FILE_DIFF = re.compile(r"^--- ([^\n]+)\n\+\+\+ ([^\n]+)\n(@@.*?)(?=^--- [^\n]+\n\+\+\+ [^\n]+\n@@|\Z)", re.M | re.S)
_NEW_FILE = re.compile(r"^--- /dev/null\n\+\+\+ (?:b/)?(.+)\n@@.*\n", re.M)
_ENTRY_HEAD = re.compile(r"^\+---\n\+name: .*\n\+description: .*\n\+metadata:\n(?:\+  .*\n)+\+---\n\+\n", re.M)
_MEMORY_FOLDER = re.compile(r"/projects/[\w-]+/memory/")
_DIFF_TONES: dict[str, Tone] = {"+++ ": "strong", "--- ": "strong", "@@": "faint", "+": "good", "-": "bad"}


def proposal_title(proposal: Proposal) -> str:
    return proposal.lesson.text if proposal.lesson else proposal.reason


def proposal_line(proposal: Proposal) -> str:
    state = styled(f"{proposal.state:<9}", "faint")
    return f"{styled(proposal.id, 'accent')}  {state}  {one_line(proposal_title(proposal), 96)}"


def proposal_text(proposal: Proposal, *, width: int = 0, brief: bool = False) -> str:
    """All that approving it means: the evidence, the whole diff, and who will load it."""
    facts = [proposal.kind, proposal.state, *([f"for {proposal.finding}"] if proposal.finding else [])]
    lines = [f"{styled(proposal.id, 'accent')}  {styled(' · '.join(facts), 'faint')}"]
    lines += _broken(proposal.reason, width, "strong", 0)
    if proposal.evidence:
        lines += ["", f"Evidence, from {_source(proposal)}:"]
        for cited in proposal.evidence[:_MOST_QUOTES]:
            place = f"  {short_id(cited.session) + f':{cited.step}':<13} {date(cited.time)} {cited.by:<6}"
            first, *rest = _broken(f"{place}  {one_line(cited.quote, 160)}", width, indent=4)
            lines += [styled(first[: len(place)], "faint") + first[len(place) :], *rest]
        if unquoted := set(proposal.sessions) - {cited.session for cited in proposal.evidence[:_MOST_QUOTES]}:
            lines.append(f"  and {count(len(unquoted), 'more session')}")
    return "\n".join([*lines, "", *change_lines(proposal, width, brief=brief)]).rstrip("\n")


def change_lines(proposal: Proposal, width: int, *, brief: bool) -> list[str]:
    """With a `width`, long lines break between words. `brief` leaves out what only programs read, to fit a screen."""
    folded = _folded_files(proposal) if brief else []
    diff = _FILE_DIFF.sub(lambda part: "" if part[2][2:] in folded else part[0], proposal.diff)
    diff = _ENTRY_HEAD.sub("", _NEW_FILE.sub(r"+++ \1 (new)\n", diff)) if brief else diff

    def broken(text: str, tone: Tone | None, indent: int = 2) -> list[str]:
        # A line that would be written stays as it is.
        short = brief and (text.startswith(("+++ ", "--- ")) or indent == 2)
        return _broken(_MEMORY_FOLDER.sub("/…/memory/", text) if short else text, width, tone, indent)

    lines = []
    for line in diff.removesuffix("\n").split("\n"):
        if brief and line.startswith(" ") and len(line) > width:  # it stays as it is, so its start will do
            lines.append(line[: width - 1] + "…")
            continue
        lines += broken(line, next((tone for start, tone in _DIFF_TONES.items() if line.startswith(start)), None), 4)
    remarks: list[tuple[str, Tone | None]] = [
        *((f"It also writes {file}, by which retro measures the lesson.", "faint") for file in folded),
        *((text, None) for text in _reach_lines(proposal, proposal.reach)),
        *((warning, "bad") for warning in proposal.unloaded),
        *((f"Note: {note}", "warn") for note in (*proposal.notes, *proposal.afterwards)),
    ]
    return [*lines, "", *(line for text, tone in remarks for line in broken(text, tone))]


def _folded_files(proposal: Proposal) -> list[str]:
    """New records of a lesson, which no agent reads, where they only go along with a change to the instructions."""
    parts = _FILE_DIFF.findall(proposal.diff)
    records = [new[2:] for old, new, _ in parts if old == "/dev/null" and new[2:].startswith(_LESSON_RECORDS)]
    return records if len(records) < len(parts) else []


def proposal_json(proposal: Proposal) -> dict[str, object]:
    return {
        "id": proposal.id,
        "state": proposal.state,
        "kind": proposal.kind,
        "reason": proposal.reason,
        "lesson": proposal.lesson.text if proposal.lesson else None,
        "finding": proposal.finding or None,
        "files": [change.file for change in proposal.changes],
        "team_files": proposal.shared,
        "diff": proposal.diff,
        "evidence": [
            {"session": cited.session, "step": cited.step, "quote": cited.quote, "by": cited.by}
            for cited in proposal.evidence
        ],
        "sessions": len(proposal.sessions),
        "loads": proposal.reach,
        "warnings": proposal.unloaded,
        "notes": [*proposal.notes, *proposal.afterwards],
        "indexes": proposal.measures,
        "journal": [{**msgspec.structs.asdict(event), "time": iso_time(event.time)} for event in proposal.journal],
        "pull_request": pull_request(proposal) if proposal.state == "applied" and proposal.shared else None,
    }


def applied_text(proposal: Proposal) -> str:
    files = ", ".join(change.file for change in proposal.changes)
    lines = [f"{styled('Applied', 'good')} {proposal.id} to {files}. `retro undo {proposal.id}` takes it back."]
    lines += [styled(warning, "bad") for warning in proposal.unloaded]
    lines += [styled(step, "warn") for step in proposal.afterwards]
    lines += [f"The index of {measured}." for measured in proposal.measures]
    if proposal.shared:
        lines += ["", "It is not committed. For the pull request:", "", textwrap.indent(pull_request(proposal), "  ")]
    return "\n".join(lines)


def contradictions_text(found: Sequence[Contradiction]) -> str:
    rules = (f"  {against.rule.place}: “{one_line(against.sentence, 200)}”" for against in found)
    return "\n".join([styled("This lesson contradicts:", "warn"), *rules])


def undone_text(proposal: Proposal, guards: Sequence[str]) -> str:
    files = ", ".join(change.file for change in proposal.changes)
    return "\n".join(
        [
            f"{styled('Took back', 'good')} {proposal.id} from {files}. `retro apply {proposal.id}` puts it back.",
            *(f"Its guard stays on until you run `retro guard disable {name}`." for name in guards),
        ]
    )


def pull_request(proposal: Proposal) -> str:
    """Counts, and the text that the team's files hold anyway. The reason may quote a person, so it stays out."""
    in_team_file = proposal.lesson and proposal.kind == "lesson" and proposal.lesson.file in proposal.shared
    lines = [f"Update the agents' instructions in {', '.join(proposal.shared)}", ""]
    if proposal.lesson and in_team_file:
        lines = [f"Tell the agents: {proposal.lesson.text}", ""]
    for file, (added, removed) in _line_counts(proposal.diff).items():
        if file in proposal.shared:
            lines.append(f"- `{file}`: {count(added, 'line')} added, {removed} removed")
    if proposal.sessions:
        agents = " and ".join(AGENT_NAMES[agent] for agent in proposal.agents)
        worked = f" with {agents}" if agents and proposal.route == "transcripts" else ""
        lines.append(f"- Evidence: {_source(proposal)}{worked}")
    shared = [reach for reach in proposal.reach if reach.file in proposal.shared]
    lines += [f"- {text}" for text in _reach_lines(proposal, shared)]
    return "\n".join(lines)


def _source(proposal: Proposal) -> str:
    if proposal.route == "pasted":
        return "pasted text"
    sessions = sum(not name.startswith("interview-") for name in proposal.sessions)
    parts = ["an interview"] * (proposal.route == "interview") + [count(sessions, "session")] * bool(sessions)
    return " and ".join(parts)


def _line_counts(diff: str) -> dict[str, tuple[int, int]]:
    """By file, the lines added and removed as git counts them: with any heading and blank line that make room."""
    counts = {}
    for old, new, body in _FILE_DIFF.findall(diff):
        signs = [line[:1] for line in body.split("\n")]
        counts[new[2:] if new != "/dev/null" else old[2:]] = (signs.count("+"), signs.count("-"))
    return counts


def _broken(text: str, width: int, tone: Tone | None = None, indent: int = 2) -> list[str]:
    parts = [text]
    if 0 < width < len(text):
        parts = textwrap.wrap(
            text, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
        )
    return [styled(part, tone) for part in parts] if tone else parts


def _reach_lines(proposal: Proposal, reaches: Sequence[Reach]) -> list[str]:
    """Nearly every agent reads some of these files, so only those in use are named."""
    in_use = proposal.in_use or list(AGENT_NAMES)
    named = ((reach, [agent for agent in in_use if agent in reach.agents]) for reach in reaches)
    return [_reach_line(reach, agents) for reach, agents in named if agents]


def _reach_line(reach: Reach, agents: Sequence[str]) -> str:
    whens = {
        "start": "in every session",
        "path": f"on touching {', '.join(reach.globs)}",
        "launch": f"when it is started in {', '.join(reach.globs)}",
        "demand": f"in the role {reach.role}" if reach.role else "only when it is asked for",
    }
    groups = {when: [AGENT_NAMES[agent] for agent in agents if reach.agents[agent] == when] for when in whens}
    loaders = "; ".join(f"{', '.join(names)} {whens[when]}" for when, names in groups.items() if names)
    cost = f"about {count(abs(reach.tokens), 'token')} {'more' if reach.tokens > 0 else 'fewer'}"
    return f"{reach.file} is loaded by {loaders} ({cost if reach.tokens else 'no longer than before'})."
