"""What an export leaves out of every text: where the project and the home folder lie, and who its owner is."""

from __future__ import annotations

import hashlib
import re
import socket
from collections.abc import Callable

from agent_retro.base.folders import data_folder
from agent_retro.base.git import git
from agent_retro.base.homes import ENCODED_HOME, HOME
from agent_retro.base.privacy import load_redactor
from agent_retro.base.projects import Project
from agent_retro.transcripts.model import Session


def pseudonym(project: Project) -> str:
    """The same on each of a person's machines where git knows their address."""
    address = (git(project.checkout, "config", "user.email") or "").strip().lower()
    return hashlib.sha256(f"retro\0{address or (socket.gethostname(), data_folder())}".encode()).hexdigest()[:12]


def cleaner(session: Session) -> Callable[[str], str]:
    """As `without_places`, and redacted: the index keeps a step's folder, tool and skill as the transcript has them."""
    unplaced, redact = without_places(session), load_redactor().redact
    return lambda text: redact(unplaced(text))


def without_places(session: Session) -> Callable[[str], str]:
    """A function that writes the session's paths from the top of the project, and home folders as `~`."""
    tops = sorted({top for top in (session.root, session.project) if top.count("/") > 1}, key=len, reverse=True)
    either_slash = "|".join(re.escape(top).replace("/", r"[/\\]+") for top in tops) or "(?!)"
    patterns = [rf"(?P<top>{either_slash})(?:(?P<inside>[/\\]+)|(?![\w.-]))", HOME]
    if home := re.match(HOME, session.root):  # in a quote that was cut short at its start
        patterns.append(rf"(?<=…)\w*[/\\]*{re.escape(home[1])}(?=[/\\])")
    places = re.compile("|".join(patterns), re.IGNORECASE)

    def replacement(found: re.Match[str]) -> str:
        return "" if found["inside"] else "." if found["top"] else "~"

    return lambda text: ENCODED_HOME.sub("-~", places.sub(replacement, text))
