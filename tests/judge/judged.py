"""A history for the judge, and a scripted model's view of it."""

import json
import re

from tests.builders import Claude

ASKED = "could the totals go through the pricing table?"
TITLE = "You have to point to the pricing table"
LESSON = "Compute totals with the pricing table."


def said(project, text, day=0, **options):
    session = Claude(project, day=day, **options).person(f"Work on ticket {day}.").edit("basket.py").agent("Done.")
    return session.person(text).agent("Fine.").save()


def write_history(project, texts=(f"Hm, {ASKED}", f"Nearly there, but {ASKED}"), first_day=0):
    return [said(project, text, day) for day, text in enumerate(texts, first_day)]


def cited(session, quote="pricing table", step=4):
    return {"session": session.id[:8], "step": step, "quote": quote}


def wish(*evidence, **fields):
    return {"kind": "preference", "title": TITLE, "lesson": LESSON, "evidence": list(evidence), **fields}


def page_in(sent):
    return re.findall(r"# (page-\w+)", sent)[-1]


def reading(sent):
    """The answer of a model that looks for one wish."""
    evidence = [f"{place} pricing table" for place in re.findall(r"(\w+:\d+) [^\n\\]*?pricing table", sent)]
    return {"page": page_in(sent), "findings": [wish(*evidence)] if evidence else []}


class Judge:
    """Answers pages as the agent does."""

    def __init__(self, retro, folder):
        self.retro, self.file = retro, folder / "answer.json"

    def page(self, *flags):
        return self.retro("digest", "--unread", "--json", *flags).json

    def send(self, answer, *flags, expect=0):
        self.file.write_text(json.dumps(answer))
        return self.retro("judge", "--file", self.file, "--json", *flags, expect=expect).json

    def answer(self, *findings, **fields):
        return self.send({"page": self.page()["page"], "findings": findings, **fields})

    def findings(self, *flags):
        return self.retro("findings", "--json", *flags).json["findings"]
