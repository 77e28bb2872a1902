"""Sessions as the index holds them."""

import os

from agent_retro.cli.open_history import open_history
from agent_retro.history.scope import Scope


def stored(*sources):
    """Each session in scope with its steps, and the coverage."""
    with open_history(Scope(sources=tuple(map(os.path.realpath, sources))), required=False, quiet=True) as history:
        return [(session, history.steps(session)) for session in history.sessions()], history.coverage


def only(*sources):
    """The one session in scope, and its steps."""
    (found,), _ = stored(*sources)
    return found


def said(steps):
    return [step.text for step in steps if step.kind == "person"]
