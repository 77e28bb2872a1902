"""Labelled exchanges: from real projects, from the written text, and from the multilingual test set."""

import collections
import contextlib
import csv
import dataclasses
import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agent_retro.agents.model import Step
from agent_retro.cli.open_history import open_history
from agent_retro.history.scope import Scope
from agent_retro.signals.pushback.classifier import FAILURE
from agent_retro.signals.pushback.exchanges import Exchange, Turn
from agent_retro.signals.pushback.features import Features, extract, extract_all

HERE = Path(__file__).parent
WRITTEN = "written"
CORRECTION = "correction"
"""The kind of a correction that was labelled no more finely."""


@dataclass
class Example:
    project: str
    language: str
    exchange: Exchange
    features: Features
    pushback: bool | None
    """None for a doubt, where one cannot tell."""
    durable: bool | None
    kind: str = ""


@contextlib.contextmanager
def throwaway_home() -> Iterator[dict[str, str]]:
    """Keeps retro away from the index, the settings and the agents' folders of whoever runs this."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        for name in saved:
            if name.startswith(("CLAUDE", "CODEX", "COPILOT", "GEMINI", "RETRO_")):
                del os.environ[name]
        os.environ.update(HOME=folder, USERPROFILE=folder, RETRO_HOME=os.path.join(folder, "retro"))
        try:
            yield dict(os.environ)
        finally:
            os.environ.clear()
            os.environ.update(saved)


def read_labelled(corpus: Path, key: Path) -> tuple[list[Example], list[dict[str, str]]]:
    """The messages that key/messages.tsv labels, and the rows whose message retro did not find."""
    projects = collections.defaultdict(list)
    with open(key / "messages.tsv", encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["label"] != "X":
                projects[row["home"]].append(row)
    examples, unread = [], []
    for project, rows in sorted(projects.items()):
        found = _messages(corpus / project)
        for row in rows:
            place = next((place for place in row["places"].split() if place in found), None)
            if place is None:
                unread.append(row)
                continue
            pushback = None if row["label"] == "Q" else row["label"] in ("C", "F")
            kind = {"C": CORRECTION, "F": FAILURE}.get(row["label"], "")
            examples.append(Example(project, row["language"], *found[place], pushback, row["durable"] == "1", kind))
    return examples, unread


def _messages(folder: Path) -> dict[str, tuple[Exchange, Features]]:
    """By `file:line`."""
    found = {}
    scope = Scope(sources=(str(folder.resolve()),))
    with throwaway_home() as home, contextlib.chdir(home["HOME"]), open_history(scope, quiet=True) as history:
        for session in history.sessions():
            threads = collections.defaultdict(list)
            for step in history.steps(session):
                threads[step.thread].append(step)
            for steps in threads.values():
                for exchange, features in extract_all(steps):
                    message = exchange.message
                    found[f"{Path(session.files[message.file]).name}:{message.line}"] = (exchange, features)
    return found


def read_written() -> list[Example]:
    """Messages and replies that stand alone. Of each only its own words are kept, since it has no context."""
    examples = []
    for path in sorted((HERE / WRITTEN).glob("*.txt")):
        heading = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                heading = line.strip("[]")
                continue
            is_reply = heading.startswith("reply")
            text = line.removeprefix("* ")
            exchange = Exchange(Step("person", "" if is_reply else text), Turn(), Turn())
            exchange.after.words = [Step("agent", text)] if is_reply else []
            features = extract(exchange, path.stem)
            features.named = {
                block: values
                for block, values in features.named.items()
                if block.startswith("reply") == is_reply and block not in ("lead-up", "situation")
            } | {WRITTEN: {"reply" if is_reply else "message": 1.0}}
            pushback = heading not in ("none", "reply to other")
            kind = heading if pushback and not is_reply else ""
            durable = None if is_reply else line != text
            examples.append(Example(WRITTEN, path.stem, exchange, features, pushback, durable, kind))
    return examples


def read_test_set(folder: Path = HERE / "multilingual-test") -> list[Example]:
    """For scoring only."""
    examples = []
    for path in sorted(folder.glob("*.jsonl")):
        for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            steps = [Step("person", case["request"]), Step("agent", case["agent_before"])]
            steps += [Step("interrupt")] * (case["event"] == "interrupt")
            steps.append(Step("person", case["text"], tag="refusal" if case["event"] == "refusal" else "typed"))
            steps += [Step("agent", case["agent_after"])] * bool(case["agent_after"])
            _, (exchange, features) = extract_all(steps)
            examples.append(
                Example("test", case["language"], exchange, features, case["label"] != "N", case["durable"])
            )
    return examples


def with_less_context(example: Example, *, answered: bool, has_calls: bool) -> Example:
    """The same message before the agent has replied, or as it would be in a pasted conversation."""
    exchange = example.exchange
    if not answered:
        exchange = dataclasses.replace(exchange, after=Turn())
    if not has_calls:
        before, after = (
            Turn(turn.words, last=turn.words[-1] if turn.words else None) for turn in (exchange.before, exchange.after)
        )
        exchange = Exchange(Step("person", exchange.message.text), before, after)
    return dataclasses.replace(example, exchange=exchange, features=extract(exchange, example.features.language))
