"""A guard as it is written: a small TOML file, the user's own or the team's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import TEAM_FOLDER
from agent_retro.base.formats import GUARD
from agent_retro.base.projects import Project
from agent_retro.base.text import harmless, read_text
from agent_retro.base.toml import MAX_TOML_BYTES, parse_toml
from agent_retro.triggers.derivation import listed
from agent_retro.triggers.matching import Watch
from agent_retro.triggers.model import Act
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.remedies import sparing

MAX_REASON = 600
MAX_EXAMPLES = 100

_NAME = re.compile(r"\w[\w-]{0,59}")
_NAMING_KEYS = ("command", "purpose", "added", "edit", "read", "path", "error", "output")
_PASTED = {
    "= *[“‘„«]": "curly quotes, where TOML needs straight ones",
    "[\u00a0\u202f\u200b]": "no-break or invisible spaces, where TOML needs plain ones",
    "^```": "a Markdown fence, which has to go",
}
_KEYS = ("version", "reason", "lesson", "matches", "passes", "trigger")


class Guard(msgspec.Struct, kw_only=True):
    """How strictly it acts is each user's choice, and no part of the file."""

    name: str
    reason: str
    """Tells the agent what to do instead."""
    trigger: dict[str, Any]
    lesson: str = ""
    matches: list[str] = []
    """Command lines that must fire it."""
    passes: list[str] = []
    """Look-alikes that must not."""
    team: bool = False
    text: str = ""
    """The file's content, which is what a user accepts."""

    @property
    def enforced(self) -> dict[str, Any]:
        """The trigger that acts: it lets through what the reason recommends."""
        return sparing(self.trigger, self.reason)


def guard_path(project: Project, name: str, *, team: bool) -> Path:
    return _folder(project, team) / f"{name}.toml"


def guard_files(project: Project, *, team: bool) -> list[Path]:
    return sorted(_folder(project, team).glob("*.toml"))


def _folder(project: Project, team: bool) -> Path:
    return (project.checkout / TEAM_FOLDER if team else project.data) / "guards"


def guard_name(written: dict[str, Any], taken: Sequence[str] = ()) -> str:
    """A few words of the trigger, and a number if that is taken."""
    subject = next((listed(written[key])[0] for key in _NAMING_KEYS if key in written), "")
    stem = "-".join(re.findall(r"[a-z0-9]+", subject.lower())[:4])[:40].strip("-") or "guard"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def read_guards(project: Project, problems: list[str]) -> list[Guard]:
    """The user's own, then the team's. A file that cannot be used is described in `problems`."""
    guards: dict[str, Guard] = {}
    for team in (False, True):
        for path in guard_files(project, team=team):
            try:
                guard = msgspec.structs.replace(read_guard(path, path.stem), team=team)
            except RetroError as error:
                problems.append(str(error))
                continue
            if guards.setdefault(guard.name, guard) is not guard:
                problems.append(f"{path} has the name of a guard of your own. Remove yours to use the team's.")
    return list(guards.values())


def read_guard(path: Path, name: str) -> Guard:
    text, written = read_toml(path)
    return make_guard(name, written, str(path), text)


def read_toml(path: Path) -> tuple[str, dict[str, Any]]:
    """The text with plain line endings, and what it holds."""
    text = read_text(path, limit=MAX_TOML_BYTES).strip()
    try:
        written = parse_toml(text)
    except ValueError as error:
        pasted = "".join(f" It holds {what}." for sign, what in _PASTED.items() if re.search(sign, text))
        raise RetroError(f"{path} is not valid TOML: {str(error)[:200]}.{pasted}") from error
    return text, GUARD.upgraded(written, path)


def make_guard(name: str, written: dict[str, Any], source: str, text: str = "") -> Guard:
    """Checks everything but the examples' results. Without `text`, that is written anew."""
    if not _NAME.fullmatch(name):
        raise RetroError(f"{source}: {name[:80]!r} cannot name a guard. Use letters, digits and hyphens.")
    if "mode" in written:
        raise RetroError(f"{source}: a file sets no `mode`. Each user chooses it: `retro guard set {name} deny`.")
    if unknown := [key for key in written if key not in _KEYS]:
        raise RetroError(f"{source}: a guard has no key {unknown[0][:40]!r}. There are: {', '.join(_KEYS)}.")
    if "trigger" not in written:
        raise RetroError(f'{source}: it has no [trigger], such as command = "git stash".')
    if parse_trigger(written["trigger"], source).moment == "never":
        raise RetroError(
            f"{source}: a hook sees only calls to the shell and on files, "
            "so this trigger can measure a lesson but guard nothing."
        )
    fields = {key: value for key, value in written.items() if key != "version"}
    examples: dict[str, Any] = {key: listed(fields[key]) for key in ("matches", "passes") if key in fields}
    try:
        guard = msgspec.convert({"reason": "", **fields, **examples, "name": name}, Guard)
    except msgspec.ValidationError as error:
        raise RetroError(f"{source}: {error}.") from error
    guard.reason = " ".join(guard.reason.split())
    if not guard.reason or len(guard.reason) > MAX_REASON or harmless(guard.reason) != guard.reason:
        raise RetroError(
            f"{source}: `reason` must say what to do instead, in up to {MAX_REASON} characters of plain text."
        )
    if len(guard.matches) + len(guard.passes) > MAX_EXAMPLES:
        raise RetroError(f"{source}: it has more than {MAX_EXAMPLES} examples.")
    guard.text = text or _toml(guard)
    return guard


def _toml(guard: Guard) -> str:
    import tomli_w

    fields = {key: getattr(guard, key) for key in _KEYS[1:] if getattr(guard, key)}
    return tomli_w.dumps({"version": GUARD.version, **fields}).strip()


def fires_on(guard: Guard, act: Act) -> bool:
    """As the first call after whatever makes an order due."""
    watch = Watch(parse_trigger(guard.enforced))
    watch.arm()
    return watch.judge(act).mistake


def failed_examples(guard: Guard) -> list[str]:
    """Each example that the trigger gets wrong, in a sentence."""
    wrong = [(line, "should fire it") for line in guard.matches if not fires_on(guard, Act("shell", line))]
    wrong += [(line, "should pass") for line in guard.passes if fires_on(guard, Act("shell", line))]
    return [f"{guard.name}: `{line[:200]}` {what}, and does not." for line, what in wrong]
