"""The audit of the rules as the views get it. A second run takes it from the cache, and loads none of the rest."""

from __future__ import annotations

import hashlib
import time

from agent_retro.audit.basis import basis_of
from agent_retro.audit.model import Audit, Audited
from agent_retro.audit.tree import Tree
from agent_retro.base.errors import RetroError
from agent_retro.findings.retrospective import find_all
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.dismissals import Dismissal, dismissals_in_force
from agent_retro.state.stores import ACCEPTED_GUARDS

_DECIDING = ("package.json", "akefile", "ustfile", "mise.toml", ".gitignore")
"""The ends of the names of files whose content bears on a verdict."""


def follow_rules(history: History) -> Audit:
    """Every rule with its verdict and, where it needs one, its fix in words."""
    project = history.project
    instructions, tree = load_instructions(project), Tree(project.checkout)
    findings = [finding for finding in find_all(history, instructions) if finding.place]
    files = [*ACCEPTED_GUARDS.paths(), *(tree.top / name for name in tree.files if name.endswith(_DECIDING))]
    listing = hashlib.sha256(ascii(tree.files).encode()).hexdigest()
    placed = [(finding.id, finding.status, finding.place, finding.sessions) for finding in findings]

    def build() -> Audit:
        from agent_retro.audit.auditing import audit
        from agent_retro.retrospective.fixes import word_fixes

        audited = audit(history, instructions, tree, findings)
        word_fixes(history, instructions, audited.rules)
        return audited

    audited = history.cached("rules", repr((basis_of(history, instructions, files), listing, placed)), Audit, build)
    in_force = dismissals_in_force(project, {session.id for session in history.sessions()})
    dismissals = {dismissal.finding: dismissal for dismissal in in_force}
    hidden = {rule.file for rule in audited.rules if rule.verdict == "never loaded" and rule.id in dismissals}
    for rule in audited.rules:
        if dismissal := dismissals.get(rule.id):
            rule.dismissed = len({*rule.sessions} - {*dismissal.sessions}) < dismissal.sessions_to_return
        rule.dismissed |= rule.verdict == "never loaded" and rule.file in hidden
    return audited


def rule_dismissal(rule: Audited, reason: str) -> Dismissal:
    """For a rule that never loads, it holds for the whole file."""
    return Dismissal(rule.id, reason, time.time(), rule.sessions)


def find_rule(audited: Audit, name: str) -> Audited:
    """By its id, or as FILE:LINE."""
    file, _, number = name.removeprefix("./").rpartition(":")
    line = int(number) if number.isascii() and number.isdigit() and len(number) < 10 else 0
    for rule in audited.rules:
        if name == rule.id or (file == rule.file and rule.line <= line <= rule.end_line):
            return rule
    raise RetroError(f"{name} is no rule here: not a heading, nor a blank line. `retro rules --all-rules` lists them.")
