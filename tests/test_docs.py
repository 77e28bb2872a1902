"""The docs are true: their commands run, their links lead somewhere, and what is generated is current."""

import io
import json
import re
import shlex
from pathlib import Path

import click
import pytest

from agent_retro.base.aliases import with_command
from agent_retro.cli.main import retro as program
from agent_retro.demo.stage import build_demo
from docs import generate

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
PASTED = "User: no, use pnpm\nAssistant: I will.\n"
# These need a model, a terminal, or something that the demo does not have. They are only parsed.
NOT_RUN = re.compile(r"--judge(?!-preview)|^retro interview|--say ")


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def command_lines(name):
    blocks = re.findall(r"^```sh\n(.*?)^```", text_of(name), re.DOTALL | re.MULTILINE)
    return [line for block in blocks for line in block.splitlines() if re.match(r"retro\b", line)]


def parse(arguments):
    """Fails on a command or an option that does not exist."""
    command, arguments = program, with_command(arguments)
    while isinstance(command, click.Group) and arguments and arguments[0] in command.list_commands(None):
        command, arguments = command.get_command(None, arguments[0]), arguments[1:]
    assert command is not program
    if not isinstance(command, click.Group):
        command.make_parser(click.Context(command, **command.context_settings)).parse_args(list(arguments))


@pytest.fixture
def in_demo(tmp_path, retro, monkeypatch):
    """Runs a line of the docs in the demo, with its ids in place of the made-up ones."""
    with build_demo(tmp_path / "demo").entered():
        finding = retro("findings", "--json").json["findings"][0]
        said = retro("messages", "--json").json["messages"][0]
        names = {
            r"f-1a2b3c": finding["id"],
            r"(?<=label )3f9a21c0:\d+": f"{said['session']}:{said['step']}",
            r"3f9a21c0": finding["evidence"][0]["session"],
            r"\b2w\b": "2026-03-01",
            r"CLAUDE.md:12": "CLAUDE.md:5",
            r"CLAUDE.md:40": "CLAUDE.md:6",
            r'"evidence": \[.*\]': f'"evidence": {json.dumps(finding["evidence"])}',
            r"p-3f9a21": retro("lessons", "--json").json["lessons"][0]["id"],
            r"(?<=skills )deploy|(?<=update )deploy": retro("skills", "--json").json["skills"][0]["name"],
        }
        Path("conversation.txt").write_text(PASTED)

        def real(text):
            for placeholder, name in names.items():
                text = re.sub(placeholder, lambda _, name=name: name, text)
            return text

        def run(line, *more):
            line = real(line)
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(PASTED.encode())))
            expect = int(line == "retro doctor")  # the demo has an approved guard, and no plugin to run it
            result = retro(*shlex.split(line, comments=True)[1:], *more, expect=expect)
            if line.startswith("retro propose") and (proposed := re.search(r"p-[0-9a-f]{6}", result.out)):
                names.setdefault("p-4d5e6f", proposed[0])
            return result

        run.real = real
        yield run


@pytest.mark.parametrize("name", [name for name in PAGES if command_lines(name)])
def test_the_commands_run(name, in_demo):
    # A file that a command names is the page's first block in that language.
    for file, language in re.findall(r"--file (\S+\.(json|toml))", "\n".join(command_lines(name))):
        block = re.search(rf"```{language}\n(.*?)```", text_of(name), re.DOTALL)[1]
        Path(file).write_text(in_demo.real(block), encoding="utf-8")
    for line in command_lines(name):
        parse(shlex.split(line, comments=True)[1:])
        if not NOT_RUN.search(line):
            in_demo(line)


def test_the_documented_json_fields_exist(in_demo):
    def keys(value):
        items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        return {found for key, item in items for found in (key, *keys(item))}

    rows = re.findall(r"^\| `(retro .*?)` \|(.*)", text_of("json.md"), re.MULTILINE)
    Path("answer.json").write_text('{"findings": [{"title": "Cites nothing"}]}')

    assert len(rows) > 5
    for line, fields in rows:
        if NOT_RUN.search(line):  # tests/judge has a back end for it
            continue
        assert set(re.findall(r"`(\w+)`", fields)) <= keys(in_demo(line, "--json").json), line


@pytest.mark.parametrize("name", PAGES)
def test_the_links_lead_somewhere(name):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(name), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = PAGES[name].parent / file if file else PAGES[name]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_links_every_page():
    assert [name for name in PAGES if f"docs/{name}" not in text_of("README.md")] == ["README.md"]


def test_what_is_generated_is_current():
    assert text_of("reference.md") == generate.reference(), "Run docs/generate.py"
    assert text_of("README.md") == generate.readme(), "Run docs/generate.py"


@pytest.mark.parametrize(("path", "command"), list(generate.commands()))
def test_every_command_has_an_example_and_takes_json(path, command):
    assert "retro " in command.help.partition("Example")[2]
    assert isinstance(command, click.Group) or any("--json" in option.opts for option in command.params)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_prints_a_script(shell, retro):
    assert "_RETRO_COMPLETE" in retro("completion", shell).out
