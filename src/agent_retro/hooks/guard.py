"""Whether any guard could apply to a call. Only then is the matcher loaded. What cannot be enforced is said."""

from __future__ import annotations

import os
import time

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder
from agent_retro.base.hook_state import first_in_session
from agent_retro.base.repository import find_checkout, project_root
from agent_retro.base.snapshot import load_snapshot, short_key
from agent_retro.hooks.protocol import Answer, Event
from agent_retro.triggers.cues import may_fit
from agent_retro.triggers.flattening import flatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Compiled = dict[str, Any]
    """An accepted guard, as `guards.acceptance.compile_guards` gives it, with the `checkout` and `root` in use."""

GIT_SECONDS = 0.7
_MOST_PROJECTS = 4
_SLOW_GIT = "git is too slow to tell whether this is a project with guards that has moved. Run `retro` here once."


def apply_guards(event: Event, stores: list[str]) -> list[Answer]:
    """Before a call warn, ask or deny. After it give hints, and remember what an order or an override depends on."""
    calls = [(call.sort, flatten(call.command, call.path, call.added, call.cwd)) for call in event.calls]
    projects = {(root, checkout): _accepted(checkout, root, stores) for root, checkout in _projects(event).items()}

    def cued(moment: str) -> list[Compiled]:
        return [
            {**guard, "root": root, "checkout": checkout}
            for (root, checkout), guards in projects.items()
            for guard in guards or ()
            if any(may_fit(guard[moment], sort, flat) for sort, flat in calls)
        ]

    answers = [idle_notice(event, _SLOW_GIT)] if None in projects.values() else []
    before = event.name == "PreToolUse"
    foreseen = cued("before") if before or not event.client.warns else []
    watching = [] if before else cued("after")
    if any(guard["mode"] == "hint" for guard in watching):
        printed = " ".join([event.output, *(call.path for call in event.calls)]).lower()
        watching = [guard for guard in watching if any(word in printed for word in guard["printed"])]
    if not foreseen and not watching:
        return answers
    _load_matcher()
    from agent_retro.hooks.enforcement import enforce, note_result

    return answers + (enforce(event, foreseen) if before else note_result(event, watching, foreseen))


def idle_notice(event: Event, why: str, what: str = "your guards are") -> Answer:
    """For the user, once in a session."""
    message = f"retro: {what} not being enforced: {why}"
    return Answer(message=message if first_in_session(event.session, message) else "")


def _projects(event: Event) -> dict[str, str]:
    """By its root, the checkout of each project that the call is made in or reaches into."""
    projects = {event.root: event.checkout}
    folders = []
    for call in event.calls:
        words = call.command[:10_000].replace("(", " ").replace(";", " ").split()
        named = [word.strip("'\"") for before, word in zip(words, words[1:]) if before in ("cd", "pushd", "-C")]
        folders += [os.path.join(call.cwd, os.path.expanduser(folder)) for folder in named]
        folders.append(os.path.dirname(call.path) or call.cwd)
    checkouts = [find_checkout(folder) for folder in dict.fromkeys(folders[:20]) if folder != event.cwd]
    # The shell may have moved since the session began: into a submodule, or to a scratch folder.
    if (launch := os.environ.get("CLAUDE_PROJECT_DIR")) and launch != event.cwd:
        begun = find_checkout(launch) or os.path.realpath(launch)
        if event.checkout.startswith(begun + os.sep) or not find_checkout(event.cwd):
            checkouts.insert(0, begun)
    for checkout in checkouts:
        if checkout and checkout != event.checkout and len(projects) < _MOST_PROJECTS:
            projects.setdefault(project_root(checkout), checkout)
    return projects


def _accepted(checkout: str, root: str, stores: list[str]) -> list[Compiled] | None:
    """None where it is unknown which project this is."""
    package = os.path.dirname(os.path.dirname(__file__))
    code = [os.path.join(package, *parts) for parts in (("triggers", "cues.py"), ("signals", "causes.py"))]
    sources = [*code, __file__, os.path.join(data_folder(), "projects.json"), *stores]
    guards = load_snapshot(f"guards-{short_key(root)}", sources, lambda: _compile(checkout, root, stores))
    return None if guards is None else list(guards)


def _compile(checkout: str, root: str, stores: list[str]) -> list[Compiled] | None:
    from agent_retro.base.git import within
    from agent_retro.base.projects import find_project, known_projects

    guarded, started = {os.path.basename(store).removesuffix(".json") for store in stores}, time.monotonic()
    with within(GIT_SECONDS):
        project = find_project(checkout, remember=False)
    if project.id not in guarded:
        places = [entry["roots"] for name, entry in known_projects().items() if name in guarded]
        missing = any(root in roots or not any(map(os.path.isdir, roots)) for roots in places)
        return None if missing and time.monotonic() - started >= GIT_SECONDS else []
    _load_matcher()
    from agent_retro.guards.acceptance import compile_guards

    return compile_guards(project)


def _load_matcher() -> None:
    from agent_retro.base.environment import launcher, load_dependencies

    if not load_dependencies():
        raise RetroError(f"they need Python 3.11 and retro's packages. To set those up, run: {launcher()} doctor")
