"""What to say where git, its host or its hooks refuse."""

from __future__ import annotations

from agent_retro.findings.tools.advice import GIT
from agent_retro.findings.tools.group import Group, Wording
from agent_retro.findings.tools.hits import code, listing
from agent_retro.signals.failures import Failure

_MODIFIED = "files that they rewrite"
_CHECK_NAMES = {"lint": "lint errors", "compile": "compile errors", "test": "failing tests"}


def word_git(group: Group) -> Wording:
    title, lesson, confidence = GIT[group.subject]
    command = code(group.command)
    terms = [*group.subject.split()[:1], group.command]
    return Wording(title.format(command=command), confidence, lesson.format(command=command), terms)


def word_git_hook(group: Group) -> Wording:
    """A hook that stops each commit for another reason is doing its job."""
    hooks = group.commonest(lambda failure: failure.subject.lower() if failure.cause == "git hook" else "")
    reasons = group.commonest(_hooks_reason, 2, least=2)
    command, names = code(group.command), f" ({', '.join(hooks)})" * bool(hooks)
    title = f"Git hooks{names} keep aborting {command}" + f" over {listing(reasons)}" * bool(reasons)
    checks = sorted({group.checks[cause] for cause, name in _CHECK_NAMES.items() if name in reasons} - {""})
    if _MODIFIED in reasons:
        lesson = f"The git hooks{names} rewrite files: run them before {command}, and stage what they change."
    elif checks:
        lesson = f"Run {listing([code(one) for one in checks])} before {command}: the hooks reject {listing(reasons)}."
    elif reasons:
        lesson = f"Check for {listing(reasons)} before {command}: the git hooks{names} reject them."
    else:
        lesson = f"Run the checks of the git hooks{names} before {command}."
    often = group.commonest(_hooks_reason, 1, least=3) or group.sessions >= 5
    return Wording(title, 0.7 if often else 0.5 if reasons else 0.3, lesson, hooks)


def _hooks_reason(failure: Failure) -> str:
    if any(one.cause == "git hook" and one.detail for one in failure.diagnostics):
        return _MODIFIED
    fault = next((one for one in failure.diagnostics if one.cause in _CHECK_NAMES), None)
    return "" if not fault else "unformatted code" if fault.subject == "formatting" else _CHECK_NAMES[fault.cause]
