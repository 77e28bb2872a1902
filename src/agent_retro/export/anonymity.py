"""What an export leaves out of every text: where the project and the home folder lie, and who its owner is."""

from __future__ import annotations

import hashlib
import re
import socket
from collections.abc import Callable, Iterable

from agent_retro.agents.model import Session
from agent_retro.base.folders import data_folder
from agent_retro.base.git import git
from agent_retro.base.homes import home_masker
from agent_retro.base.privacy import load_redactor
from agent_retro.base.projects import Project


def pseudonym(project: Project) -> str:
    """The same on each of a person's machines where git knows their address."""
    address = (git(project.checkout, "config", "user.email") or "").strip().lower()
    return hashlib.sha256(f"retro\0{address or (socket.gethostname(), data_folder())}".encode()).hexdigest()[:12]


def cleaner(session: Session) -> Callable[[str], str]:
    """As `without_places`, and redacted: the index keeps a step's folder, tool and skill as the transcript has them."""
    unplaced, redact = without_places(session), load_redactor().redact
    return lambda text: redact(unplaced(text))


def without_places(session: Session, others: Iterable[str] = ()) -> Callable[[str], str]:
    """A function that writes the session's paths from the top of the project, and home folders as `~`.

    `others` are the folders of other sessions that the texts may come from.
    """
    tops = sorted({top for top in (session.root, session.project) if top.count("/") > 1}, key=len, reverse=True)
    either_slash = "|".join(re.escape(top).replace("/", r"[/\\]+") for top in tops) or "(?!)"
    places = re.compile(rf"(?:{either_slash})(?:([/\\]+)|(?![\w.-]))", re.IGNORECASE)
    mask = home_masker([session.root, *others])
    return lambda text: mask(places.sub(lambda found: "" if found[1] else ".", text))
