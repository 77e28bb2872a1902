"""Conversations whose folder does not say which project they were for: a removed worktree, a container, an old name."""

from __future__ import annotations

import collections
import contextlib
import functools
import os

import msgspec

from agent_retro.agents.model import Head, Session, Step
from agent_retro.agents.readers import read
from agent_retro.agents.recorder import Ledger, Recorder
from agent_retro.agents.source import Source
from agent_retro.base.paths import portable
from agent_retro.base.projects import Project, known_projects
from agent_retro.base.repository import find_checkout
from agent_retro.history.cache import Cache
from agent_retro.history.catalog import Entry
from agent_retro.history.clues import Clues, Likeness, Verdict
from agent_retro.history.database import Database
from agent_retro.history.packing import pack, unpack_steps
from agent_retro.history.places import Place
from agent_retro.history.scope import belongs_to, is_within
from agent_retro.history.storage import Stored, StoredPages

_SAMPLE_BYTES = 1 << 20
"""So much of a transcript is read for clues, as most strays are some other project's."""


class Conversation(msgspec.Struct):
    """A stored session, the files of one, or both."""

    place: Place
    stored: Stored | None = None
    entries: list[Entry] = []

    @property
    def cwd(self) -> str:
        heads = (entry.head for entry in self.entries if entry.head)
        return self.stored.session.cwd if self.stored else next(heads).cwd

    @property
    def folder(self) -> str:
        """The top of its working tree; or where it was started, if it only counts as having run in that tree."""
        cwd = portable(self.cwd)
        return self.place.root if is_within(cwd, self.place.root, "/") else cwd

    @property
    def size(self) -> int:
        return min(_SAMPLE_BYTES, sum(entry.stamp[0] for entry in self.entries))


Move = tuple[Conversation, Place]


def conversations(entries: list[Entry], sessions: dict[str, Stored]) -> dict[str, Conversation]:
    """Those of the agents' own folders, by id."""
    found = {
        key: Conversation(Place(stored.session.root, stored.session.project, stored.session.project_id), stored)
        for key, stored in sessions.items()
        if stored.found
    }
    for entry in entries:
        if entry.head and entry.place.root:
            key = entry.session or entry.head.parent or entry.head.id
            found.setdefault(key, Conversation(entry.place, sessions.get(key))).entries.append(entry)
    return found


def parted(known: dict[str, Conversation]) -> list[Move]:
    """Those whose checkout is a project of its own now, as is a folder that a home of dotfiles does not track.

    Also the new files of those that were moved before.
    """
    roots = {key: set(map(portable, entry["roots"])) for key, entry in known_projects().items()}
    owners = {root: key for key, places in roots.items() for root in places}
    moves, home = [], portable(os.path.realpath(os.path.expanduser("~")))
    for conversation in known.values():
        place = conversation.place
        if place.project_id in roots and place.project not in roots[place.project_id] and place.project in owners:
            moves.append((conversation, msgspec.structs.replace(place, project_id=owners[place.project])))
        elif place.project_id and place.project == home and not find_checkout(conversation.cwd):
            moves.append((conversation, Place(portable(conversation.cwd), portable(conversation.cwd))))
        elif place.project_id and any(not entry.place.project_id for entry in conversation.entries):
            moves.append((conversation, place))
    return moves


def weigh(
    database: Database, project: Project, known: dict[str, Conversation]
) -> tuple[list[Move], list[Conversation]]:
    """The strays that are proved to be this project's, and those that only look so."""
    projects, top = known_projects(), portable(str(project.root))
    folders = collections.defaultdict(list)
    for key, conversation in known.items():
        folders[conversation.place.root].append(key)
    strays = {
        key: conversation
        for key, conversation in known.items()
        if conversation.place.root not in ("", *project.disowned)
        and conversation.place.project_id not in (project.id, *projects)
        and not belongs_to(project, conversation.place.project_id, conversation.place.project)
    }
    likeness = _likenesses(database, project, strays) if strays and (project.checkout / ".git").exists() else {}

    @functools.cache
    def is_ours(folder: str) -> bool:
        """Some of its conversations are, and none is another project's, as happens in a container's /workspace."""
        owners = {known[key].place.project_id for key in folders[folder]} - {""}
        verdicts = {likeness.get(key) for key in folders[folder]}
        proved = project.id in owners or "proved" in verdicts
        return proved and owners <= {project.id} and "foreign" not in verdicts and not is_within(top, folder, "/")

    moves, alike = [], []
    for key, verdict in likeness.items():
        if verdict == "proved" or is_ours(strays[key].place.root):
            moves.append((strays[key], place_in(project, strays[key])))
        elif verdict == "likely":
            alike.append(strays[key])
    return moves, alike


def place_in(project: Project, conversation: Conversation) -> Place:
    top, folder = portable(str(project.root)), conversation.place.root
    return Place(top if is_within(top, folder, "/") else folder, top, project.id)


def move(database: Database, moves: list[Move]) -> None:
    """The caller is the writer. A moved session is analysed again, as its signals hold paths from the top."""
    with database.transaction() as connection:
        for conversation, place in moves:
            for entry in conversation.entries:
                entry.place = place
                row = msgspec.msgpack.encode(entry), entry.path
                connection.execute("UPDATE files SET entry = ? WHERE path = ?", row)
            if (stored := conversation.stored) and place != conversation.place:
                session, stored.analysis = stored.session, ""
                session.root, session.project, session.project_id = msgspec.structs.astuple(place)
                row = pack(session), session.id
                connection.execute("UPDATE sessions SET record = ?, analysis = '' WHERE id = ?", row)
            conversation.place = place


def _likenesses(database: Database, project: Project, strays: dict[str, Conversation]) -> dict[str, Likeness]:
    cache, clues = Cache(database, project.id), Clues(project)
    basis = cache.key(project.remotes, clues.remote, str(project.root))
    recalled: tuple[int, dict[str, Verdict]] | None = cache.recall("strays", basis, tuple[int, dict[str, Verdict]])
    state, before = recalled or (None, {})
    if state != clues.state:
        before = {slot: verdict for slot, verdict in before.items() if not clues.could_change(verdict)}
    slots = {key: f"{key} {conversation.size}" for key, conversation in strays.items()}
    now = {slot: before.get(slot) or clues.verdict(*_opening(database, strays[key])) for key, slot in slots.items()}
    if state != clues.state or not now.keys() <= before.keys():
        cache.remember("strays", basis, (clues.state, now), [])
    return {key: now[slot].likeness for key, slot in slots.items()}


def _opening(database: Database, conversation: Conversation) -> tuple[Session, list[Step], Head]:
    """Its first steps, and its file's head. Nothing of them is kept, so they need no redaction."""
    entry = min(conversation.entries, key=lambda entry: bool(entry.head and entry.head.kind != "main"), default=None)
    head = entry.head if entry else None
    if entry is None or head is None:
        assert conversation.stored
        session = conversation.stored.session
        return (
            session,
            unpack_steps(StoredPages(database.connection, session.id).get(0)),
            Head(session.agent, session.id),
        )
    session = Session(head.id, head.agent, head.cwd, conversation.place.root)
    recorder = Recorder(session, Ledger(), lambda page: [], lambda text: text)
    with contextlib.suppress(Exception):  # whichever project reads this file reports what is wrong with it
        read(Source(entry.path, budget=_SAMPLE_BYTES), head, recorder)
    return session, recorder.page(0), head
