"""The findings of the test's own history."""

from agent_retro.cli.open_history import open_history
from agent_retro.findings.citations import verify_all
from agent_retro.findings.retrospective import find_all
from agent_retro.history.scope import Scope
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.timeline import chances_in, timeline_of


def found():
    """The findings, once their quotes have been verified and their triggers have matched where they happened."""
    with open_history(Scope(), quiet=True) as history:
        findings = find_all(history)
        for finding in findings:
            verify_all(history, finding.evidence)
            for session in map(history.session, finding.sessions if finding.trigger else ()):
                timeline = timeline_of(history, session, history.steps(session))
                assert any(judgment.mistake for _, judgment in chances_in(timeline, parse_trigger(finding.trigger)))
        return findings


def only():
    (finding,) = found()
    return finding


def failing(command, output):
    return lambda session, day: session.shell(command, output, code=1)
