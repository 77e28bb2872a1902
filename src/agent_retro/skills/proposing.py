"""The recommended fixes of a study as proposals."""

from __future__ import annotations

from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Evidence
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.proposing import propose_changes
from agent_retro.skills.counterfactual import FixVerdict, is_quoted
from agent_retro.skills.edits import edit_of, on_todays_file
from agent_retro.skills.inspection import Inspection
from agent_retro.skills.synthesis import Synthesis


def propose_fixes(inspection: Inspection, synthesis: Synthesis) -> tuple[list[Proposal], list[str]]:
    """A fix that cannot be proposed here, as for a plugin's skill, is named with the reason."""
    proposals, notes = [], []
    for verdict in synthesis.verdicts:
        try:
            if verdict.status == "recommended":
                proposals.append(_proposal(inspection, verdict))
        except RetroError as error:
            notes.append(f"{verdict.id} is not proposed: {error} Its diff is in the report, for the skill's source.")
    if notes and not proposals:
        raise RetroError("\n".join(notes))
    return proposals, notes


def _proposal(inspection: Inspection, verdict: FixVerdict) -> Proposal:
    fix, session = verdict.fix, inspection.session.id
    evidence = [
        Evidence(session, number, event.quote)
        for event in verdict.evidence
        for number in event.steps
        if event.quote and is_quoted(inspection, inspection.steps[number], event.quote)
    ]
    evidence += [Evidence(session, fix.t3.step, fix.t3.quote)] if fix.t3 else []
    draft = Proposal(
        changes=[on_todays_file(inspection.instructions, edit_of(inspection, inspection.skill(fix.skill), fix))],
        kind="skill fix",
        reason=f"{fix.title.rstrip('.')}. {fix.root_cause}",
        evidence=[*evidence, *(verdict.recurrence.examples if verdict.recurrence else ())],
        notes=[f"Risk: {fix.risk}"],
    )
    return propose_changes(inspection.history, draft)
