"""From a request, or from ready-made changes, to a stored proposal. None of the user's files is written."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.base.text import harmless
from agent_retro.findings.citations import verify_all
from agent_retro.findings.model import Evidence, Finding
from agent_retro.history.history import History
from agent_retro.instructions.changes import merged, rewrite
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import AGENT_NAMES, Instructions
from agent_retro.instructions.targets import checked_target, is_shared
from agent_retro.proposals import checks
from agent_retro.proposals.applied import team_record, team_record_text, team_trigger
from agent_retro.proposals.drafting import scope_of
from agent_retro.proposals.editing import edited, pinned
from agent_retro.proposals.model import Lesson, Proposal, Route
from agent_retro.proposals.preview import preview
from agent_retro.proposals.private_text import check_discretion, copied_value, private_part, values_in_trigger
from agent_retro.proposals.request import Request
from agent_retro.proposals.routing import Routed, chosen_target, route
from agent_retro.proposals.safeguards import check_safe, is_about
from agent_retro.proposals.store import list_proposals, moved, saving
from agent_retro.state.journal import commit, deciding
from agent_retro.triggers.parsing import parse_trigger


def propose(
    history: History,
    request: Request,
    finding: Finding | None = None,
    *,
    save: bool = True,
    replaces: Proposal | None = None,
) -> Proposal:
    """Check the request, and route it. With a finding, what the request leaves open comes from that."""
    instructions = load_instructions(history.project)
    inherits = bool(replaces) or not request.evidence
    request = _completed(history, instructions, request, finding, replaces)
    counted = finding.sessions if finding else replaces.sessions if replaces else []
    sessions = list(dict.fromkeys([*counted, *(cited.session for cited in request.evidence)]))
    replaced = replaces.id if replaces else ""
    agents: list[str] = [*request.agents] or _agents(history, sessions)
    notes = []
    if inherits and not is_about(request, finding, replaces):
        # A cure is often worded quite unlike its failure, so such a lesson still answers its finding.
        if any(cited.by == "person" for cited in request.evidence):
            finding, request.finding, request.trigger = None, "", None
        request.evidence, request.why, sessions = [], "", []
        notes.append("Nothing in this wording matches the quotes that it came with, so it cites none of them.")
    request.edits = [pinned(instructions, edit) for edit in request.edits]
    check_safe(request)
    notes += checks.check_finding(finding, request) if finding else []
    if request.evidence and request.lesson:
        notes += checks.check_grounds(history, request, finding)
    if finding and finding.mended and any(edit.new == finding.mended.text for edit in request.edits):
        checks.check_grounds(history, msgspec.structs.replace(request, lesson=finding.mended.text), finding)
    if request.edits:
        routed = _edited(instructions, request)
    else:
        notes += checks.check_novelty(instructions, request, agents)
        routed = _routed(history, instructions, request, agents, replaced)
    routed.lesson.finding, routed.lesson.sessions = request.finding, len(sessions)
    draft = Proposal(
        kind="edit" if request.edits else "lesson",
        reason=request.why or request.lesson,
        changes=routed.changes,
        evidence=request.evidence,
        finding=request.finding,
        sessions=sessions,
        agents=agents,
        lesson=routed.lesson if routed.lesson.line and routed.lesson.text else None,
        notes=[*notes, *routed.notes],
        request=request,
        conflicts_with=finding.place.text if finding and finding.place and finding.status == "conflicting" else "",
    )
    return propose_changes(history, draft, save=save, replaces=replaced)


def propose_changes(history: History, draft: Proposal, *, save: bool = True, replaces: str = "") -> Proposal:
    """Complete and check the draft. The same changes, while they wait, are the same proposal.

    Its `agents` should load the new lines: a lesson that they would not load is refused. `replaces` is a proposal that
    this one supersedes.
    """
    project = history.project
    instructions = load_instructions(project)
    verified = verify_all(history, draft.evidence)
    draft = msgspec.structs.replace(
        draft,
        reason=harmless(" ".join(draft.reason.split())),
        changes=merged(draft.changes),
        evidence=verified,
        route=_route(history, verified),
        agents=[agent for agent in draft.agents if agent in AGENT_NAMES],
        in_use=list({session.agent for session in history.sessions()}),
        sessions=list(dict.fromkeys([*draft.sessions, *(cited.session for cited in verified)])),
        lesson=draft.lesson and msgspec.structs.replace(draft.lesson),
    )
    if not save:
        return _worked_out(history, instructions, draft, list_proposals(project))
    with deciding("retro propose"):
        known = list_proposals(project)
        proposal = _worked_out(history, instructions, draft, known)
        superseded = [other for other in known if other.id == replaces != proposal.id and other.waiting]
        retired = [saving(project, moved(other, "replaced", proposal.id)) for other in superseded]
        commit([*retired, saving(project, proposal)])
    return proposal


def _worked_out(history: History, instructions: Instructions, draft: Proposal, known: list[Proposal]) -> Proposal:
    project = instructions.project
    draft.id = _free_id(draft, {other.id for other in known if not other.waiting})
    earlier = next((other for other in known if other.id == draft.id), None)
    draft.journal = earlier.journal if earlier else moved(draft, "open").journal
    if lesson := draft.lesson:
        lesson.id = draft.id
        # With no trigger there is nothing for a teammate's retro to measure, so the line itself is enough.
        lesson.shared = bool(lesson.trigger) and is_shared(instructions, checked_target(instructions, lesson.file))
        lesson.shared = lesson.shared and not values_in_trigger(project, team_trigger(lesson))
        if lesson.shared:
            draft.changes.append(rewrite(project, team_record(project, draft.id), team_record_text(lesson)))
    preview(instructions, draft)
    # Following a line that is already there, or ceasing to, may change no file.
    if not draft.diff and (draft.changes or not (draft.lesson or draft.retires)):
        raise RetroError(
            f"There is nothing to change: {draft.changes[0].file if draft.changes else 'it'} says so already."
        )
    check_discretion(history, draft)
    return draft


def _free_id(draft: Proposal, closed: set[str]) -> str:
    """Derived from the changes, but for an entry's time of saving."""
    lines = [[change.file, *change.old_lines, "", *change.new_lines] for change in draft.changes]
    lines = lines or [[draft.retires, repr(draft.lesson)]]
    basis = ascii([draft.kind, *(line for part in lines for line in part if not line.startswith("  modified: "))])
    name = ""
    while not name or name in closed:
        name = "p-" + hashlib.sha256((basis + name).encode()).hexdigest()[:6]
    return name


def _completed(
    history: History, instructions: Instructions, request: Request, finding: Finding | None, replaces: Proposal | None
) -> Request:
    request = msgspec.structs.replace(
        request,
        lesson=checks.one_general_line(request.lesson),
        why=" ".join(request.why.split()),
        how_to_apply=" ".join(request.how_to_apply.split()),
        steps=[" ".join(step.split()) for step in request.steps if step.strip()],
        paths=[" ".join(glob.split()) for glob in request.paths if glob.strip()],
    )
    if finding:
        request.finding = finding.id
        request.evidence = request.evidence or finding.evidence
        request.trigger = request.trigger or finding.trigger
        request.scope = request.scope or scope_of(instructions, finding)
    if not request.lesson and not (request.edits and request.why):
        raise RetroError("A proposal needs a `lesson`, or `edits` with their `why`.")
    if not (request.evidence or request.edits or replaces):
        raise RetroError("A lesson needs `evidence`: a session, a step and a quote. `retro search` finds them.")
    if request.trigger is not None:
        parse_trigger(request.trigger, "The proposal's trigger")
    request.evidence = verify_all(history, request.evidence)
    return request


def _routed(history: History, instructions: Instructions, request: Request, agents: list[str], replaces: str) -> Routed:
    interviewed = _route(history, request.evidence) == "interview"
    notes = []
    if request.target == "auto" and not (request.role or request.skill):
        if interviewed and not (request.scope or request.paths):
            request.scope = "personal"
        elif request.scope in ("", "project") and (private := _private(history, request)):
            request.scope = "personal"
            notes.append(f"It holds {private}, so it goes to a file of your own and not to the team's.")
    routed = route(instructions, request, agents, _spoken_for(history.project, request, replaces))
    # An interview's answer was given to be remembered, and may stand as it is in the person's own files.
    if not interviewed or is_shared(instructions, checked_target(instructions, routed.lesson.file)):
        notes += checks.check_wording(request.lesson, request.evidence)
    target = chosen_target(instructions, request, agents) if request.target == "auto" else ""
    if target == "memory":
        if others := [AGENT_NAMES[agent] for agent in agents if agent != instructions.memory_agent]:
            notes.append(f"The target `user` would reach {' and '.join(others)} too, in all your projects.")
        elif request.scope == "machine":
            notes.append("Memory is this project's. The target `user` would reach all your projects on this machine.")
    routed.notes += notes
    return routed


def _private(history: History, request: Request) -> str:
    return private_part(history.project, request.lesson) or copied_value(history, request.lesson, request.evidence)


def _edited(instructions: Instructions, request: Request) -> Routed:
    changes = edited(instructions, request.edits)
    written = ((change.file, line.strip()) for change in changes for line in change.new_lines if line.strip())
    file, line = next(written, ("", ""))
    notes = [] if request.evidence else ["It cites no evidence."]
    return Routed(changes, Lesson(text=request.lesson, file=file, line=line, trigger=request.trigger), notes)


def _spoken_for(project: Project, request: Request, replaces: str) -> set[str]:
    """The lines that other waiting proposals remove and the files that they make, so that all can be approved."""
    others = [other for other in list_proposals(project) if other.waiting and other.id != replaces]
    changes = [
        change
        for other in others
        if not other.lesson or other.lesson.text != request.lesson
        for change in other.changes
    ]
    names = {change.file.rpartition("/")[2] for change in changes if change.action == "create"}
    return names.union(*(change.old_lines for change in changes))


def _agents(history: History, sessions: Sequence[str]) -> list[str]:
    """Those of the evidence; for pasted text and interviews, those at work in the project."""
    wanted = set(sessions)
    for among in ([session for session in history.stored_sessions() if session.id in wanted], history.sessions()):
        if agents := [agent for agent in AGENT_NAMES if any(session.agent == agent for session in among)]:
            return agents
    return list(AGENT_NAMES)[:1]


def _route(history: History, evidence: Sequence[Evidence]) -> Route:
    agents = {history.session(cited.session).agent for cited in evidence}
    return "interview" if "interview" in agents else "pasted" if agents == {"pasted"} else "transcripts"
