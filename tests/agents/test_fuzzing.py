"""No content makes a reader fail. HYPOTHESIS_PROFILE=thorough searches for longer."""

import contextlib
import json
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.agents.authors import settle_authors
from agent_retro.agents.model import Session, Step
from agent_retro.agents.readers import read, sniff
from agent_retro.agents.recorder import Ledger, Recorder
from agent_retro.agents.source import Source, UnreadableError
from agent_retro.base.redaction import redact
from agent_retro.history.packing import pack, unpack
from tests.agents.builders import Cursor, OpenCode
from tests.agents.test_every_agent import AGENTS, work
from tests.agents.test_opencode import work as opencode_work
from tests.agents.test_pasted import CHAT, EXPORT

ODD_VALUES = [
    *(
        None,
        True,
        0,
        -1,
        1.5,
        1e308,
        float("nan"),
        10**30,
        "",
        " ",
        "\0",
        "\ud800",
        "x" * 300,
        "0001-01-01T00:00:00+23:00",
    ),
    *([], [None], [[]], ["text"], [{}], {}, {"type": []}, {"text": 1}, {"\ud800": 1}),
]
ODD_BYTES = [b"", b"\n", b"\r", b"\0", b"\xff", b'"', b"\\", b"{", b"}", b"[", b"]", b",", b"9" * 5000, b"\\ud800"]
SEEDS = st.integers(0, 1 << 32)


def read_whole(path, budget):
    """Reads as the index does, in slices, and checks that all of the result can be stored and loaded again."""
    with contextlib.suppress(UnreadableError):
        head = sniff(str(path), named=True)
        recorder = Recorder(Session(head.id, head.agent), Ledger(), lambda page: [], redact)
        source = Source(str(path), budget=budget)
        while not source.at_end:
            read(source, head, recorder)
        settle_authors(recorder)
        steps = [step for page in sorted(recorder.changed) for step in recorder.page(page)]
        for value, kind in (
            (steps, list[Step]),
            (recorder.session, Session),
            (recorder.ledger, Ledger),
            (head, type(head)),
        ):
            assert msgspec.to_builtins(unpack(pack(value), kind)) == msgspec.to_builtins(value)
        assert len({step.number for step in steps}) == sum(thread.steps for thread in recorder.session.threads)
        assert recorder.session.messages == sum(step.kind == "person" for step in steps)


def sample(builder):
    chat = work(builder("/shop")).blocked("git stash", "No").write("a.md").interrupt()
    for method in ("read", "skill", "slash", "subagent"):
        getattr(chat, method, str)("ship")
    return json.dumps(chat.records)


def places(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def with_odd_fields(records, chance):
    spots = list(places(records))
    met = [json.dumps(holder[key]) for holder, key in spots]
    for holder, key in chance.sample(spots, min(len(spots), chance.choice([1, 5, 40]))):
        holder[key] = chance.choice(ODD_VALUES) if chance.random() < 0.7 else json.loads(chance.choice(met))
    return records


def with_odd_bytes(content, chance):
    for _ in range(chance.choice([0, 0, 1, 10])):
        start = chance.randrange(len(content) + 1)
        content = content[:start] + chance.choice(ODD_BYTES) + content[start + chance.choice([0, 1, 200]) :]
    return content


SAMPLES = {builder.__name__: sample(builder) for builder in AGENTS}
SAMPLES["Cursor"] = json.dumps(Cursor("/shop").person("Go").agent("Yes").shell("ls").interrupt().person("No").records)


@given(seed=SEEDS)
def test_an_export_of_opencodes_with_odd_fields_and_bytes(seed, tmp_path):
    chance = random.Random(seed)
    export = with_odd_fields(json.loads(opencode_work(OpenCode("/shop")).export()), chance)
    (tmp_path / "a.json").write_bytes(with_odd_bytes(json.dumps(export, indent=2).encode(), chance))

    read_whole(tmp_path / "a.json", 1 << 30)


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
@given(seed=SEEDS)
def test_a_transcript_with_odd_fields_and_bytes(text, seed, tmp_path):
    chance = random.Random(seed)
    records = with_odd_fields(json.loads(text), chance)
    if chance.random() < 0.2:
        chance.shuffle(records)
    lines = "".join(json.dumps(record) + "\n" for record in records)
    if "projectHash" in text and isinstance(records[0], dict) and chance.random() < 0.5:
        lines = json.dumps({**records[0], "messages": records[1:]}, indent=2)
    (tmp_path / "a.jsonl").write_bytes(with_odd_bytes(lines.encode(), chance))

    read_whole(tmp_path / "a.jsonl", chance.choice([1000, 1 << 30]))


PIECES = [*EXPORT.split("\n"), *CHAT.split(" "), *"\n\n\n #>!●⎿():\xa0\x1c\r", "```", "-----BEGIN", "- ", "a" * 78]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40), st.sampled_from(["", " ", "\n"]))
def test_pasted_text_of_any_shape(tmp_path, pieces, glue):
    (tmp_path / "a.txt").write_bytes(glue.join(pieces).encode())

    read_whole(tmp_path / "a.txt", 1 << 30)


@given(st.sampled_from([b"", b"\xff\xfe", b"\xff\xfe\0\0", b"\x28\xb5\x2f\xfd", b"a\0b\0"]), st.binary(max_size=60))
def test_any_bytes(tmp_path, mark, content):
    (tmp_path / "a").write_bytes(mark + content)

    read_whole(tmp_path / "a", 1 << 30)
