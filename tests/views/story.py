"""A history in which one text stands wherever a transcript or a project's file can put it."""

import json

from tests.builders import Claude


def write_story(project, said, printed="Error: Missing environment variable DATABASE_URL"):
    """`said` is what a person keeps typing, and has put into lessons and guards. `printed` comes from a tool."""
    rule = f"Never touch {said} again."
    for day in range(6):
        chat = Claude(project, day=3 * day).slash("release", said).shell("make build").agent("Released.")
        chat.person(f"No, that is wrong. {rule}").agent(f"I see: {rule}").shell(f"git commit -m '{said}'")
        chat.shell(f"make check NOTE='{rule}'", printed, code=1).shell("DATABASE_URL=x make check", "ok")
        chat.person(f"Please always mind {said}").refused("git push --force", f"do not push, think of {said}").save()
    text = json.dumps(rule, ensure_ascii=False)
    (project / "CLAUDE.md").write_text(f"- {rule}\n", encoding="utf-8")
    files = {
        "lessons/worded.toml": f'text = {text}\nfile = "CLAUDE.md"\nsince = 1772900000.0\n[trigger]\nlike = [{text}]',
        "guards/worded.toml": f'reason = {text}\n[trigger]\nedit = "**"\nunless = {{ added = {text} }}',
    }
    for name, content in files.items():
        path = project / ".retro" / name
        path.parent.mkdir(parents=True)
        path.write_text(content, encoding="utf-8")
