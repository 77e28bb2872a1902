"""Every kind of file in the data folder, so that forgetting, retention and redaction pass over none.

A new kind takes one `Store` here; a file that none claims fails the tests. Nothing in a store is ever exported: bundles
and tables are made from the index alone. A project that is excluded has no sessions, so no store learns of it.
"""

from __future__ import annotations

import hashlib
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from agent_retro.base import formats
from agent_retro.base.folders import data_folder
from agent_retro.base.formats import Format
from agent_retro.state.gone import Gone

STORES: list[Store] = []


@dataclass(frozen=True)
class Store:
    """`forget` and `redact` name functions as `module:function`, since most lie in folders that import this one."""

    pattern: str
    """A glob, from the top of the data folder."""
    format: Format = field(default_factory=Format)
    forget: str = ""
    """Takes a `Gone`, and deletes what the store holds of those sessions."""
    redact: str = ""
    """Takes a function of text, and puts through it what the store quotes."""
    expires: bool = True
    """Whether `forget` is also called for the sessions that are past the retention period."""

    def __post_init__(self) -> None:
        STORES.append(self)

    @property
    def version(self) -> int:
        return self.format.version

    def path(self, *names: str) -> Path:
        """The file that has these names in place of the stars."""
        return Path(data_folder(), self.pattern.replace("*", "{}").format(*names))

    def paths(self) -> list[Path]:
        return sorted(Path(data_folder()).glob(self.pattern))

    def claims(self, path: Path) -> bool:
        return PurePosixPath("/", *path.relative_to(data_folder()).parts).match("/" + self.pattern)


# The history. `history/` itself migrates the index, and is the first to forget, expire and redact.
INDEX = Store("index.sqlite*")
FORGOTTEN = Store("forgotten.json")
WITHHELD = Store("withheld/*")
LABELS = Store("labels.json", forget="signals.pushback.teaching:forget_labels", expires=False)
STUDIES = Store("studies/*.jsonl", forget="skills.log:forget_studies", redact="skills.log:redact_studies")
OBSERVATIONS = Store(
    "observations.json",
    forget="findings.observations:forget_observations",
    redact="findings.observations:redact_observations",
)

# What the user set and decided.
SETTINGS = Store("settings.toml", formats.SETTINGS)
PROJECTS = Store("projects.json", formats.PROJECT_LIST)
PROPOSALS = Store(
    "projects/*/proposals/*.json",
    forget="proposals.forgetting:forget_proposals",
    redact="proposals.forgetting:redact_proposals",
)
GUARDS = Store("projects/*/guards/*.toml", formats.GUARD)
ACCEPTED_GUARDS = Store("guards/*.json")
DISMISSALS = Store("projects/*/dismissals.json")
CONSENT = Store("projects/*/judge.json")
ANSWERS = Store("projects/*/answers.json")
RULE_ANSWERS = Store("projects/*/rule-answers.json")
LINE_DATES = Store("projects/*/line-dates.json")
WATERMARKS = Store("projects/*/watermark.json")
REPORTS = Store(
    "projects/*/retrospectives/*.md", forget="state.reports:forget_reports", redact="state.reports:redact_reports"
)
PATCHES = Store("projects/*/patches/*.patch", forget="state.reports:forget_patches")
INTERVIEWS = Store("projects/*/interviews.jsonl")
BATCHES = Store("batches/*.json", forget="base.logs:forget_batches", redact="base.privacy:redact_batches")
PENDING_WRITE = Store("pending-write.json")

# What hooks write. They load nothing from this folder, so `base/` reads and writes these.
EVENTS = Store("events/*", formats.EVENT, forget="base.logs:forget_logs", redact="base.privacy:redact_logs")
WAITING = Store("waiting/*/*", formats.HOOK_RECORD, forget="base.waiting:forget_waiting")
SNAPSHOTS = Store("snapshots/*.json", formats.HOOK_RECORD)
HOOK_ERRORS = Store("hooks/errors*.jsonl", formats.EVENT)

# Locks, marks and notes, which have no format and hold nothing of a session.
for _mark in ("*.lock", "studies/lock", "introduced", "python", "guards/*.pass", "hooks/*/*", "hooks/index.log"):
    Store(_mark)


def session_stem(session: str) -> str:
    """Names a session's file. Its id comes from a transcript, and may be anything."""
    plain = re.fullmatch(r"[A-Za-z0-9_-]{1,80}", session)
    return session if plain else hashlib.sha256(session.encode("utf-8", "replace")).hexdigest()[:32]


def store_of(path: Path) -> Store | None:
    return next((store for store in STORES if store.claims(path)), None)


def forget_in_stores(gone: Gone) -> None:
    _call([store.forget for store in STORES], gone)


def expire_in_stores(gone: Gone) -> None:
    _call([store.forget for store in STORES if store.expires], gone)


def redact_in_stores(redact: Callable[[str], str]) -> None:
    _call([store.redact for store in STORES], redact)


def _call(functions: list[str], argument: object) -> None:
    for function in filter(None, functions):
        pkgutil.resolve_name(f"agent_retro.{function}")(argument)
