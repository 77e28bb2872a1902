"""Taking sessions out of the proposals of all projects, and putting their quotes through new patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Evidence
from agent_retro.proposals.applied import team_trigger
from agent_retro.proposals.model import Proposal
from agent_retro.state.gone import Gone
from agent_retro.state.journal import deciding
from agent_retro.state.records import read_record, write_record
from agent_retro.state.stores import PROPOSALS


def forget_proposals(gone: Gone) -> None:
    """Each loses its quotes from those sessions. That is not enough where it rests on no other, or repeats them.

    Then one that is in force keeps only its change, which `undo` needs, and any other is deleted.
    """
    for path, proposal in _stored(gone.notes):
        sessions = {*proposal.sessions, *(cited.session for cited in proposal.evidence)}
        if not any(map(gone, sessions)):
            continue
        _cite(proposal, [cited for cited in proposal.evidence if not gone(cited.session)])
        if all(map(gone, sessions)) or gone.echoes_in(_wording(proposal), path.parts[-3]):
            if proposal.state != "applied":
                path.unlink()
                if proposal.waiting:
                    gone.notes.append(f"{proposal.id} was drafted from that history, and is withdrawn.")
                continue
            _keep_only_the_change(proposal)
            files = ", ".join(change.file for change in proposal.changes)
            gone.notes.append(f"What you approved stays in {files}. `retro undo {proposal.id}` takes it out.")
        write_record(path, proposal)


def redact_proposals(redact: Callable[[str], str]) -> None:
    """Their changes are the user's own text, and stay."""
    for path, proposal in _stored([]):
        evidence = [msgspec.structs.replace(cited, quote=redact(cited.quote)) for cited in proposal.evidence]
        if (evidence, redact(proposal.reason)) != (proposal.evidence, proposal.reason):
            _cite(proposal, evidence)
            proposal.reason = redact(proposal.reason)
            if proposal.request:
                proposal.request.why = redact(proposal.request.why)
            write_record(path, proposal)


def _stored(notes: list[str]) -> Iterator[tuple[Path, Proposal]]:
    """Under the lock. One that cannot be read does not keep the others from their turn."""
    if paths := PROPOSALS.paths():
        with deciding("the command"):
            for path in paths:
                try:
                    if proposal := read_record(path, Proposal):
                        yield path, proposal
                except RetroError:
                    notes.append(f"{path} cannot be read, and may still hold that text.")


def _cite(proposal: Proposal, evidence: list[Evidence]) -> None:
    proposal.evidence = evidence
    if proposal.request:
        proposal.request.evidence = evidence


def _wording(proposal: Proposal) -> str:
    """All that was drafted, as opposed to quoted or found in the user's files."""
    request = proposal.request
    asked = [request.lesson, request.why, request.how_to_apply, request.topic, *request.steps] if request else []
    added = [line for line in proposal.diff.split("\n") if line.startswith("+") and not line.startswith("+++")]
    lesson = [proposal.lesson.text, str(proposal.lesson.trigger)] if proposal.lesson else []
    return "\n".join([proposal.reason, *proposal.notes, *asked, *added, *lesson])


def _keep_only_the_change(proposal: Proposal) -> None:
    proposal.reason, proposal.notes, proposal.request = "Its evidence was forgotten.", [], None
    if lesson := proposal.lesson:
        lesson.trigger = team_trigger(lesson)
    # A record from 0.1.0 lists the messages of `like`, and `undo` knows that file by its digest.
    record = f".retro/lessons/{proposal.id}.toml"
    for file, hunks in [(part.file, part.hunks) for parts in (proposal.changes, proposal.reversals) for part in parts]:
        for hunk in hunks if file == record else ():
            quotes = {line for line in (*hunk.old, *hunk.new) if line.startswith(" ")}
            hunk.old, hunk.new = ([line for line in lines if line not in quotes] for lines in (hunk.old, hunk.new))
            proposal.diff = "\n".join(line for line in proposal.diff.split("\n") if line[1:] not in quotes)
