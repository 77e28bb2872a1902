"""The user's decisions on guards. A guard acts only while its file holds the very text that this user accepted."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import make_data_folder
from agent_retro.base.guard_log import give_pass
from agent_retro.base.projects import Project
from agent_retro.base.snapshot import short_key
from agent_retro.guards.files import Guard, failed_examples, guard_files, guard_path, read_guards
from agent_retro.instructions.targets import resolved
from agent_retro.proposals.private_text import private_part, secret_in
from agent_retro.state.journal import Write, commit, deciding
from agent_retro.state.records import encoded, read_record, record_bytes
from agent_retro.state.stores import ACCEPTED_GUARDS
from agent_retro.triggers.cues import cues_of, printed_cues
from agent_retro.triggers.parsing import parse_trigger

Mode = Literal["hint", "warn", "ask", "deny"]
State = Literal["active", "disabled", "waiting", "changed"]


class Accepted(msgspec.Struct):
    guard: Guard
    mode: Mode
    since: float
    """When it began to act in this mode."""
    enabled: bool = True


class _Store(msgspec.Struct):
    version: int = ACCEPTED_GUARDS.version
    guards: dict[str, Accepted] = {}


class Standing(msgspec.Struct):
    """A guard's file, with what this user has decided on it."""

    guard: Guard
    state: State
    mode: Mode | None = None
    since: float = 0.0


def list_guards(project: Project, problems: list[str] | None = None) -> list[Standing]:
    accepted = _load(project).guards
    standings = []
    for guard in read_guards(project, [] if problems is None else problems):
        known = accepted.get(guard.name)
        if known is None or (known.guard.text, known.guard.team) != (guard.text, guard.team):
            standings.append(Standing(guard, "changed" if known else "waiting"))
        else:
            standings.append(Standing(guard, "active" if known.enabled else "disabled", known.mode, known.since))
    return standings


def guards_of(guards: Sequence[Standing], lesson_id: str, trigger: dict[str, Any] | None) -> list[Standing]:
    """Those that enforce a lesson: they name it, or have its trigger."""
    wanted = {**(trigger or {}), "chance": None}
    return [
        standing
        for standing in guards
        if (lesson_id and standing.guard.lesson == lesson_id) or {**standing.guard.trigger, "chance": None} == wanted
    ]


def find_guard(project: Project, name: str) -> Standing:
    problems: list[str] = []
    standings = list_guards(project, problems)
    if found := next((standing for standing in standings if standing.guard.name == name), None):
        return found
    if own := [problem for problem in problems if f"{os.sep}{name}.toml" in problem]:
        raise RetroError(own[0])
    known = ", ".join(standing.guard.name for standing in standings[:20])
    raise RetroError(f"There is no guard {name!r}. " + (f"There are: {known}." if known else "This project has none."))


def propose_guard(project: Project, guard: Guard) -> None:
    """Keep it among the user's own, where it waits for approval. It may replace one that is still waiting."""
    if wrong := failed_examples(guard):
        raise RetroError("\n".join(wrong))
    if secret_in(guard.text):
        raise RetroError("The guard holds what looks like a secret. Match it with `*` instead.")
    with deciding("retro guard propose"):
        taken = next((standing for standing in list_guards(project) if standing.guard.name == guard.name), None)
        if taken and (taken.state != "waiting" or taken.guard.team):
            raise RetroError(f"There is already a guard {guard.name}. Choose another --name, or remove that one.")
        path = guard_path(project, guard.name, team=False)
        # It has a slip in it, or is another guard's on a disk that does not tell upper from lower case.
        if not taken and os.path.lexists(path):
            raise RetroError(f"{path} exists already, and was left alone. Choose another --name, or mend or delete it.")
        project.make_data("guards")
        commit([_writing(path, guard)])


def approve_guard(project: Project, guard: Guard, *, share: bool = False, since: float = 0.0) -> Standing:
    """Accept the guard as it was shown. It starts as a warning. `share` moves it into the repository."""
    with deciding(f"retro guard approve {guard.name}"):
        standing = find_guard(project, guard.name)
        if standing.guard != guard:
            raise RetroError(f"{guard.name} changed just now. Look at it again with `retro guard show {guard.name}`.")
        if wrong := failed_examples(guard):
            raise RetroError("\n".join(wrong))
        writes = _sharing(project, guard) if share and not guard.team else []
        guard = msgspec.structs.replace(guard, team=guard.team or share)
        first: Mode = "hint" if parse_trigger(guard.trigger).moment == "after" else "warn"
        store = _load(project)
        store.guards[guard.name] = Accepted(guard, standing.mode or first, standing.since or since or time.time())
        _save(project, store, writes)
    return find_guard(project, guard.name)


def change_guard(project: Project, name: str, *, mode: Mode | None = None, enabled: bool | None = None) -> Standing:
    with deciding("retro guard"):
        if find_guard(project, name).mode is None:
            raise RetroError(
                f"{name} is not approved as it stands. `retro guard approve {name}` replays and starts it."
            )
        store = _load(project)
        old = store.guards[name]
        if mode and old.mode == "hint":
            raise RetroError(f"{name} is known only by a call's result, so it can give a hint and stop nothing.")
        new = Accepted(old.guard, mode or old.mode, old.since, old.enabled if enabled is None else enabled)
        if new != old:
            new.since = time.time()
            store.guards[name] = new
            _save(project, store)
    return find_guard(project, name)


def allow_once(project: Project, names: Sequence[str]) -> None:
    for standing in [find_guard(project, name) for name in names]:
        if standing.state != "active":
            raise RetroError(f"{standing.guard.name} is {standing.state}, so it stops nothing.")
    for name in names:
        give_pass(project.id, name)


def remove_guard(project: Project, name: str) -> list[Path]:
    """Delete its file, also one that cannot be read, and the decision on it. Returns what was deleted."""
    with deciding(f"retro guard remove {name}"):
        store = _load(project)
        files = guard_files(project, team=False) + guard_files(project, team=True)
        paths = [path for path in files if path.stem == name][:1]  # the user's own hides the team's, and goes first
        if not store.guards.pop(name, None) and not paths:
            find_guard(project, name)  # raises, with the names that there are
        if any(path.is_symlink() or not resolved(project, path).is_file() for path in paths):
            raise RetroError(f"{paths[0]} is no plain file. Delete it by hand.")
        _save(project, store, [Write(path, record_bytes(path), None) for path in paths])
    return paths


def compile_guards(project: Project) -> list[dict[str, Any]]:
    """What the hook needs of the active guards, in plain values: it decides by the cues whether to look closer."""
    return [_compiled(project, accepted) for accepted in _load(project).guards.values() if accepted.enabled]


def _compiled(project: Project, accepted: Accepted) -> dict[str, Any]:
    guard, trigger, hints = accepted.guard, parse_trigger(accepted.guard.trigger), accepted.mode == "hint"
    path = guard_path(project, guard.name, team=guard.team)
    watched = [*trigger.needs, *trigger.since, *trigger.after]
    if hints or accepted.mode == "ask":  # after a question, the call's end is what shows that the user said yes
        watched.append(trigger.mistake)
    return {
        "name": guard.name,
        "project": project.id,
        "key": short_key(guard.text + str(accepted.since)),
        "file": os.fspath(path.relative_to(project.checkout) if guard.team else path),
        "text": guard.text,
        "reason": guard.reason,
        "trigger": guard.enforced,
        "mode": accepted.mode,
        "since": accepted.since,
        "before": cues_of([] if hints else [trigger.mistake]),
        "after": cues_of(watched),
        "printed": printed_cues(trigger.mistake) if hints and not trigger.ordered else [""],
    }


def _sharing(project: Project, guard: Guard) -> list[Write]:
    if private := private_part(project, guard.text) or ("what looks like a secret" if secret_in(guard.text) else ""):
        raise RetroError(f"{guard.name} holds {private}, which does not belong in a team's file.")
    target = resolved(project, guard_path(project, guard.name, team=True))
    if os.path.lexists(target):
        raise RetroError(f"{target} exists already. Propose yours under another name.")
    own = guard_path(project, guard.name, team=False)
    return [_writing(target, guard), Write(own, record_bytes(own), None)]


def _writing(path: Path, guard: Guard) -> Write:
    return Write(path, record_bytes(path), f"{guard.text}\n".encode())


def _store_path(project: Project) -> Path:
    return ACCEPTED_GUARDS.path(project.id)


def _load(project: Project) -> _Store:
    return read_record(_store_path(project), _Store) or _Store()


def _save(project: Project, store: _Store, writes: Sequence[Write] = ()) -> None:
    """A project without guards has no store, so that the hook has nothing to open."""
    make_data_folder("guards")
    path = _store_path(project)
    commit([*writes, Write(path, record_bytes(path), encoded(store) if store.guards else None, 0o600)])
