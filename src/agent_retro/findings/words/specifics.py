"""What a theme's lesson takes from the people's own words: their commands, files, models and steps."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from agent_retro.findings.words.groups import sessions_of
from agent_retro.findings.words.quoting import listed
from agent_retro.findings.words.requests import Request
from agent_retro.signals.words.lexicon import lexicon
from agent_retro.signals.words.themes import Theme

MOST_NAMES = 3
NAME_SHARE = 0.1
STEP_SHARE = 0.2
"""The share of a theme's sessions in which a name or a step must come; two at least."""
ROLE_REACH = 6
_ROLES = {"analysis": "analysis", "review": "review", "building": "implementation"}
_CHECK = r"(?:lint|test|check|fmt|format|typecheck|clippy|vet|build|ci|verify)[\w:-]*"
_COMMAND = re.compile(
    rf"\b(?:(?:npm|pnpm|yarn|bun|mise|uv|poetry|pdm|hatch|deno|composer) run [\w:-]+(?: check)?"
    rf"|(?:npm|pnpm|yarn|bun|mise|cargo|dotnet|mvn|gradlew?|mix|rake|ruff) {_CHECK})"
    rf"|(?<=`)(?:make|just|task|go) {_CHECK}(?=`)",
    re.A,
)
_DOCUMENT = re.compile(
    r"(?<![\w/.-])(?:[\w/-]+\.(?:mdx?|rst|adoc)|README|CHANGELOG|[A-Z][a-z]+(?:[A-Z][a-z]+)+)(?![\w/-])", re.A
)
_PROPER_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}(?:: ?[A-Z]\w+)?\b")


def specifics(theme: Theme, members: Sequence[Request]) -> str:
    """What fills the gap in the theme's `specific` lesson; empty where people name nothing twice."""
    if theme.names == "models":
        return _models(members)
    find = {"commands": _commands, "documents": _documents, "names": _names}.get(theme.names)
    return listed(_recurring(members, find, NAME_SHARE)[:MOST_NAMES]) if find else ""


def asked_steps(theme: Theme, members: Sequence[Request]) -> list[str]:
    """Those of the theme's `parts` that people do ask for in these messages, in the theme's order."""

    def parts(request: Request) -> Iterator[str]:
        for clause in request.message.requests:
            if not clause.has("not", "wonder"):
                yield from (step for step, ways in theme.parts.items() if _fits(clause, ways))

    asked = _recurring(members, parts, STEP_SHARE)
    steps = [step for step in theme.parts if step in asked]
    # "Open a draft pull request" takes the place of "Open a pull request".
    return [step for step in steps if not any(set(step.split()) < set(other.split()) for other in steps)]


def _fits(request: Request, ways: Sequence[str]) -> bool:
    return any(all(map(request.has, way.split())) for way in ways)


def _recurring(members: Sequence[Request], find: Callable[[Request], Iterable[str]], share: float) -> list[str]:
    """The commonest first."""
    seen = dict.fromkeys((name, request.message.session.id) for request in members for name in find(request))
    least = max(2, share * len(sessions_of(members)))
    return [name for name, times in collections.Counter(name for name, _ in seen).most_common() if times >= least]


def _commands(request: Request) -> list[str]:
    return [f"`{command}`" for command in _COMMAND.findall(request.sentence)]


def _documents(request: Request) -> list[str]:
    """Files, and names in mixed case that are the theme's own word, such as ChangeLog."""
    known = lexicon(request.language)
    names = _DOCUMENT.findall(request.clause)
    return [name for name in names if "." in name or known.concepts(known.words(name)).keys() & {"docs", "changelog"}]


def _names(request: Request) -> list[str]:
    """German gives every noun a capital."""
    names = _PROPER_NAME.findall(request.sentence) if request.language != "de" else []
    return [re.sub(": ?", " ", name) for name in names]


def _models(members: Sequence[Request]) -> str:
    """For each sort of work, the model that people name for it most often."""
    chosen: dict[str, str] = {}
    for pair in _recurring(members, _roles, 0):
        role, _, model = pair.partition(" ")
        chosen.setdefault(role, model)
    work = {model: [role for role in chosen if chosen[role] == model] for model in chosen.values()}
    return ", ".join(f"{listed(roles)} to {model.capitalize()}" for model, roles in work.items())


def _roles(request: Request) -> Iterator[str]:
    """Each model with the sort of work that stands nearest to it."""
    words = lexicon(request.language).words(request.clause)
    roles = [(place, role) for concept, role in _ROLES.items() for place in request.concepts.get(concept, ())]
    for named in request.concepts.get("model", ()):
        distance, role = min(((abs(place - named), role) for place, role in roles), default=(0, ""))
        if role and distance <= ROLE_REACH and named < len(words):
            yield f"{role} {words[named]}"
