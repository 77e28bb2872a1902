"""What people tell the pushback detector: phrases in the settings, and labels on single messages."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass

import msgspec

from agent_retro.base.atomic import locked, write_atomic
from agent_retro.base.folders import make_data_folder
from agent_retro.base.repository import find_checkout
from agent_retro.base.settings import read_settings, settings_file, team_settings_file
from agent_retro.state.gone import Gone
from agent_retro.state.records import read_record
from agent_retro.state.stores import LABELS


@dataclass(frozen=True)
class PushbackSettings:
    """The table `[pushback]`, of the user's settings and the team's."""

    phrases: tuple[str, ...] = ()
    """A message with one of these is pushback."""
    durable_phrases: tuple[str, ...] = ()
    """A message with one of these is durable."""
    neutral_phrases: tuple[str, ...] = ()
    """A message with one of these is no pushback, unless it also has one of `phrases`."""


class Label(msgspec.Struct, omit_defaults=True):
    """What is None is left to the detector."""

    pushback: bool | None = None
    durable: bool | None = None
    kind: str | None = None


class Labels(msgspec.Struct):
    version: int = LABELS.version
    sessions: dict[str, dict[int, Label]] = {}
    """By session id and step. No text is kept here."""


def load_phrases() -> PushbackSettings:
    """The user's, and those of the project that retro runs in."""
    checkout = find_checkout(os.getcwd()) or os.getcwd()
    return _read_phrases(checkout, _stamp(settings_file()), _stamp(team_settings_file(checkout)))


def load_labels() -> Labels:
    return _read_labels(_labels_file(), _stamp(_labels_file()))


def save_label(session: str, step: int, label: Label) -> None:
    """An empty label removes the one that is there."""
    make_data_folder()
    with locked(_labels_file() + ".lock"):
        sessions = load_labels().sessions
        steps = {
            number: kept for number, kept in (sessions.get(session, {}) | {step: label}).items() if kept != Label()
        }
        _write_labels(sessions | {session: steps})


def forget_labels(gone: Gone) -> None:
    if os.path.exists(_labels_file()):
        with locked(_labels_file() + ".lock"):
            _write_labels({session: steps for session, steps in load_labels().sessions.items() if not gone(session)})


def _write_labels(sessions: dict[str, dict[int, Label]]) -> None:
    kept = Labels(sessions={session: steps for session, steps in sessions.items() if steps})
    write_atomic(_labels_file(), msgspec.json.encode(kept))


def _labels_file() -> str:
    return os.fspath(LABELS.path())


def _stamp(path: str) -> tuple[object, ...]:
    """Changes with the file. The detector asks once a session, which is too often to parse it."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return path, status.st_ino, status.st_mtime_ns, status.st_size


@functools.lru_cache(maxsize=1)
def _read_phrases(checkout: str, *stamps: object) -> PushbackSettings:
    return read_settings("pushback", PushbackSettings, checkout)


@functools.lru_cache(maxsize=1)
def _read_labels(path: str, stamp: object) -> Labels:
    return read_record(LABELS.path(), Labels) or Labels()
