"""Properties of changes, for arbitrary files."""

import msgspec
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from agent_retro.instructions.changes import Addition, Change, change_to, work_out
from agent_retro.instructions.document import parse_document
from agent_retro.instructions.front_matter import parse_front_matter, scalar
from agent_retro.instructions.generated import generated_notice, managed_block
from agent_retro.instructions.markdown import headings, imports, inert, links
from agent_retro.instructions.reversal import Reversal, reversal_of, take_back
from agent_retro.state.journal import ConflictError

many = settings(max_examples=max(150, settings().max_examples))
LINES = st.sampled_from(["", " ", "# Title", "## Lessons", "- one", "- two", "```", "---", "café", "語\u2028語", "\f"])
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
TEXTS = st.builds(lambda rows, last: "".join(map("".join, rows)) + last, st.lists(st.tuples(LINES, ENDINGS)), LINES)
FILES = st.binary() | st.builds(str.encode, TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
ADDITION = Change("f.md", "edit", additions=[Addition(["- new"], "Lessons")])


def undone(change, outcome, content):
    stored = msgspec.json.encode(reversal_of(change, outcome))
    return take_back(msgspec.json.decode(stored, type=Reversal), content)


@st.composite
def replacements(draw):
    """A file, a span of its lines, and lines for that span which stand nowhere else."""
    content = draw(FILES)
    lines = parse_document(content).lines
    start = draw(st.integers(0, len(lines)))
    end = draw(st.integers(start, len(lines)))
    return content, start, end, [f"new {number}" for number in range(draw(st.integers(0, 2)))]


@many
@given(FILES)
def test_any_bytes_are_a_document_that_gives_them_back(content):
    assert parse_document(content).spliced([]) == content


@many
@given(replacements())
def test_apply_then_undo_restores_every_byte(case):
    content, start, end, new = case
    lines = parse_document(content).lines
    change = change_to("f.md", content, [*lines[:start], *new, *lines[end:]])

    outcome = work_out(change, content)

    assert undone(change, outcome, outcome.after) == content


@many
@given(replacements())
def test_bytes_outside_a_replacement_are_untouched(case):
    content, start, end, new = case
    document = parse_document(content)
    rows = [body + ending for body, ending in zip(document.bodies, document.endings, strict=True)]
    # A file with no final newline keeps none, so the line that becomes its last gives up its own.
    head = [*rows[: start - 1], document.bodies[start - 1]] if start and end == len(rows) and not new else rows[:start]

    after = document.spliced([(start, end - start, new)])

    assert after.startswith(document.mark + b"".join(head))
    assert after.endswith(b"".join(rows[end:]))


@many
@given(FILES | st.none())
def test_an_addition_only_inserts_and_is_undone(content):
    outcome = work_out(ADDITION, content)

    before, after = content or b"", outcome.after
    assert "- new".encode(parse_document(before).encoding) in after
    assert any(after.startswith(before[:at]) and after.endswith(before[at:]) for at in range(len(before) + 1))
    assert undone(ADDITION, outcome, after) == content


@many
@given(TEXTS, st.data())
def test_a_line_added_by_hand_survives_undo_or_stops_it(text, data):
    outcome = work_out(ADDITION, text.encode())
    applied = parse_document(outcome.after)
    edited = applied.spliced([(data.draw(st.integers(0, len(applied.lines))), 0, ["mine"])])

    lines = parse_document(undone(ADDITION, outcome, edited)).lines

    assert ("mine" in lines, "- new" in lines) == (True, False)
    original = [line for line in parse_document(text.encode()).lines if line.strip() and line != "## Lessons"]
    assert [line for line in lines if line.strip() and line not in ("mine", "## Lessons")] == original


def test_of_two_equal_lines_the_wrong_one_is_never_taken():
    change = change_to("f.md", b"# A\n- same\n# B\n- same\n", ["# A", "- changed", "# B", "- same"])

    assert work_out(change, b"intro\n# A\n- same\n# B\n- same\n").after == b"intro\n# A\n- changed\n# B\n- same\n"
    with pytest.raises(ConflictError):
        work_out(change, b"# B\n- same\n")


PIECES = st.sampled_from([*"\"'[]{},:#|>-@`() \t\\", "a", "paths", "metadata:", "  type: ", "---", "\\ud800", "<!--"])


@many
@given(st.lists(st.text() | st.lists(PIECES, max_size=8).map("".join), max_size=8))
def test_any_front_matter_and_markdown_is_read_without_a_crash(lines):
    front = parse_front_matter(["---", *lines, "---"])

    assert msgspec.json.decode(msgspec.json.encode(front), type=dict[str, str | list[str]]) == front
    assert all(0 <= heading.at < heading.end <= len(lines) for heading in headings(lines))
    assert all(line[link.start] == "[" for line in lines for link in links(line))
    assert {generated_notice(lines), managed_block(lines, 1, 1)} <= {"", *map(str.strip, lines)}


@many
@given(st.text() | st.lists(PIECES, max_size=8).map("".join))
def test_any_text_is_read_back_from_front_matter(text):
    assert parse_front_matter(["---", f"description: {scalar(text)}", "---"]) == {"description": text}


@many
@given(st.lists(st.sampled_from(["@a/b", "@~/x.md", " ", "(", ")", ".", "x", "`@c`"]), max_size=8).map("".join))
def test_inert_text_imports_nothing(text):
    assume("@" in text)

    assert imports([inert(text)]) == []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["description: Use when: x"], {"description": "Use when: x"}),
        (["description: >-", "  two", "  lines"], {"description": "two lines"}),
        (["metadata:", "  type: project", "name: n"], {"metadata": "", "metadata.type": "project", "name": "n"}),
        (["paths:", '- "*.{ts,tsx}"', "- web/**  # the site"], {"paths": ["*.{ts,tsx}", "web/**"]}),
        (["paths: ['a/**', \"b/*.{c,h}\"]"], {"paths": ["a/**", "b/*.{c,h}"]}),
    ],
)
def test_front_matter_is_read_as_people_write_it(lines, expected):
    assert parse_front_matter(["---", *lines, "---"]) == expected
