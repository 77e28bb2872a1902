"""A history for the judge, and a scripted model's view of it."""

import json

from tests.builders import Claude

WISHES = (
    *("Can we add a test?", "is this tested?"),
    *("Never edit old migrations.", "don't edit the old migrations"),
    *("Update the changelog.", "You forgot the changelog."),
)


def write_history(project, texts=WISHES, first_day=0):
    for day, text in enumerate(texts, first_day):
        Claude(project, day=day).person("Hello.").edit("basket.py").agent("Done.").person(text).agent("Fine.").save()


def cases_in(sent):
    return [json.loads(line) for line in sent.split("\n") if line.startswith('{"id": "f-')]


def keep(case):
    """A verdict that holds."""
    citation = {key: case["quotes"][0][key] for key in ("session", "step", "quote")}
    words = {"title": "A clearer title", "cause": "Nothing says so.", "lesson": "Do it the first time."}
    return {"id": case["id"], "action": "keep", "into": "", **words, "citations": [citation]}
