"""From a request, or from ready-made changes, to a stored proposal. None of the user's files is written."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.base.text import harmless
from agent_retro.findings.citations import verify_all
from agent_retro.findings.model import Evidence, Finding
from agent_retro.history.history import History
from agent_retro.instructions.changes import Change, merged, rewrite
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import AGENT_NAMES, Instructions
from agent_retro.instructions.targets import checked_target, is_shared
from agent_retro.lessons import checks
from agent_retro.lessons.applied import team_record, team_record_text
from agent_retro.lessons.discretion import private_part, secret_in
from agent_retro.lessons.drafting import scope_of
from agent_retro.lessons.editing import edited, pinned
from agent_retro.lessons.journal import commit, deciding
from agent_retro.lessons.model import Lesson, Proposal, Route
from agent_retro.lessons.preview import preview
from agent_retro.lessons.request import Request, Target
from agent_retro.lessons.routing import Routed, chosen_target, route
from agent_retro.lessons.store import list_proposals, moved, saving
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
    request = _completed(history, instructions, request, finding)
    counted = finding.sessions if finding else replaces.sessions if replaces else []
    sessions = list(dict.fromkeys([*counted, *(cited.session for cited in request.evidence)]))
    replaced = replaces.id if replaces else ""
    agents: list[str] = [*request.agents] or _agents(history, sessions)
    request.edits = [pinned(instructions, edit) for edit in request.edits]
    notes = checks.check_finding(finding, request) if finding else []
    if request.evidence and request.lesson:
        notes += checks.check_grounds(history, request, finding)
    if request.edits:
        routed = _edited(instructions, request)
    else:
        notes += checks.check_novelty(instructions, request, agents)
        routed = _routed(history, instructions, request, agents, replaced)
    routed.lesson.finding, routed.lesson.sessions = request.finding, len(sessions)
    return propose_changes(
        history,
        routed.changes,
        kind="edit" if request.edits else "lesson",
        reason=request.why or request.lesson,
        evidence=request.evidence,
        finding=request.finding,
        sessions=sessions,
        agents=agents,
        lesson=routed.lesson if routed.lesson.line and routed.lesson.text else None,
        notes=[*notes, *routed.notes],
        save=save,
        request=request,
        replaces=replaced,
    )


def usual_target(history: History, instructions: Instructions, finding: Finding) -> Target:
    """Where `retro propose` puts the finding's own lesson."""
    request = Request(lesson=finding.lesson, scope=scope_of(instructions, finding))
    if request.scope == "project" and private_part(history.project, finding.lesson):
        request.scope = "personal"
    return chosen_target(instructions, request, _agents(history, finding.sessions))


def propose_changes(
    history: History,
    changes: Sequence[Change],
    *,
    kind: str,
    reason: str,
    evidence: Iterable[Evidence] = (),
    finding: str = "",
    sessions: Iterable[str] = (),
    agents: Iterable[str] = (),
    lesson: Lesson | None = None,
    retires: str = "",
    notes: Iterable[str] = (),
    save: bool = True,
    request: Request | None = None,
    replaces: str = "",
) -> Proposal:
    """The same changes, while they wait, are the same proposal. `replaces` is one that this supersedes.

    `agents` are those that should load the new lines; the proposal warns of any that would not.
    """
    project = history.project
    instructions = load_instructions(project)
    verified = verify_all(history, evidence)
    draft = Proposal(
        id="",
        kind=kind,
        reason=harmless(" ".join(reason.split())),
        changes=merged(changes),
        diff="",
        evidence=verified,
        route=_route(history, verified),
        agents=[agent for agent in agents if agent in AGENT_NAMES],
        finding=finding,
        sessions=list(dict.fromkeys([*sessions, *(cited.session for cited in verified)])),
        lesson=lesson and msgspec.structs.replace(lesson),
        retires=retires,
        notes=list(notes),
        request=request,
    )
    if not save:
        return _worked_out(instructions, draft, list_proposals(project))
    with deciding("retro propose"):
        known = list_proposals(project)
        proposal = _worked_out(instructions, draft, known)
        superseded = [one for one in known if one.id == replaces != proposal.id and one.waiting]
        retired = [saving(project, moved(one, "replaced", proposal.id)) for one in superseded]
        commit([*retired, saving(project, proposal)])
    return proposal


def _worked_out(instructions: Instructions, draft: Proposal, known: list[Proposal]) -> Proposal:
    project = instructions.project
    draft.id = _free_id(draft, {one.id for one in known if not one.waiting})
    earlier = next((one for one in known if one.id == draft.id), None)
    draft.journal = earlier.journal if earlier else moved(draft, "open").journal
    if lesson := draft.lesson:
        lesson.id = draft.id
        # With no trigger there is nothing for a teammate's retro to measure, so the line itself is enough.
        lesson.shared = bool(lesson.trigger) and is_shared(instructions, checked_target(instructions, lesson.file))
        if lesson.shared:
            draft.changes.append(rewrite(project, team_record(project, draft.id), team_record_text(lesson)))
    previewed = preview(instructions, draft.changes, draft.agents)
    previewed.describe(draft)
    # Following a line that is already there, or ceasing to, may change no file.
    if not draft.diff and (draft.changes or not (draft.lesson or draft.retires)):
        raise RetroError(
            f"There is nothing to change: {draft.changes[0].file if draft.changes else 'it'} says so already."
        )
    draft.shared = [one.file for path, one in previewed.outcomes.items() if is_shared(instructions, path)]
    _check_discretion(project, draft)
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


def _check_discretion(project: Project, draft: Proposal) -> None:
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
        if shared and (private := private_part(project, text, public)):
            raise RetroError(
                f"{change.file} is the team's, and the new text holds {private}. Reword it, or use the target memory."
            )


def _completed(history: History, instructions: Instructions, request: Request, finding: Finding | None) -> Request:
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
    if not request.evidence and not request.edits:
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
        elif request.scope in ("", "project") and (private := private_part(history.project, request.lesson)):
            request.scope = "personal"
            notes.append(f"It holds {private}, so it goes to a file of your own and not to the team's.")
    routed = route(instructions, request, agents, _spoken_for(history.project, request, replaces))
    # An interview's answer was given to be remembered, and may stand as it is in the person's own files.
    if not interviewed or is_shared(instructions, checked_target(instructions, routed.lesson.file)):
        notes += checks.check_wording(request.lesson, request.evidence)
    target = chosen_target(instructions, request, agents) if request.target == "auto" else ""
    if target == "user" and request.scope == "personal":
        notes.append("This loads in all your projects: only Claude Code has a personal memory for one.")
    if target == "memory":
        if others := [AGENT_NAMES[agent] for agent in agents if agent != "claude"]:
            notes.append(f"`--target user` would reach {' and '.join(others)} too, in all your projects.")
        elif request.scope == "machine":
            notes.append("Memory is this project's. `--target user` would reach all your projects on this machine.")
    routed.notes += notes
    return routed


def _edited(instructions: Instructions, request: Request) -> Routed:
    changes = edited(instructions, request.edits)
    written = ((change.file, line.strip()) for change in changes for line in change.new_lines if line.strip())
    file, line = next(written, ("", ""))
    notes = [] if request.evidence else ["It cites no evidence."]
    return Routed(changes, Lesson(text=request.lesson, file=file, line=line, trigger=request.trigger), notes)


def _spoken_for(project: Project, request: Request, replaces: str) -> set[str]:
    """The lines that other waiting proposals remove and the files that they make, so that all can be approved."""
    others = [one for one in list_proposals(project) if one.waiting and one.id != replaces]
    changes = [
        change for one in others if not one.lesson or one.lesson.text != request.lesson for change in one.changes
    ]
    names = {change.file.rpartition("/")[2] for change in changes if change.action == "create"}
    return names.union(*(change.old_lines for change in changes))


def _agents(history: History, sessions: Sequence[str]) -> list[str]:
    """Those of the evidence; for pasted text and interviews, those at work in the project."""
    wanted = set(sessions)
    for among in ([one for one in history.stored_sessions() if one.id in wanted], history.sessions()):
        if agents := [agent for agent in AGENT_NAMES if any(session.agent == agent for session in among)]:
            return agents
    return ["claude"]


def _route(history: History, evidence: Sequence[Evidence]) -> Route:
    agents = {history.session(cited.session).agent for cited in evidence}
    return "interview" if "interview" in agents else "pasted" if agents == {"pasted"} else "transcripts"
