"""What `retro inspect` prints, and how it takes a note."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import MAX_TEXT_FILE_BYTES, decode_text, one_line, read_text
from agent_retro.cli.saving import save_out
from agent_retro.skills.conformance import Check
from agent_retro.skills.definitions import SOURCES, SkillFile
from agent_retro.skills.entries import parse_entry
from agent_retro.skills.inspection import Inspection
from agent_retro.skills.log import Log
from agent_retro.skills.synthesis import judged_timeline, record, synthesise
from agent_retro.skills.timeline import Event
from agent_retro.views import inspection as view
from agent_retro.views.output import json_text, print_result, styled
from agent_retro.views.paging import page_of, within_budget
from agent_retro.views.study_report import report_lines

Item = TypeVar("Item")

MOST_ITEMS = 60
MAX_LINE = 600
MAX_MESSAGE = 2000
REPORTED = ("session", "agent", "started", "length", "first_request", "timeline", "left_out", "bad_lines", "log")
"""What the report takes from the overview, which also holds guesses."""


@dataclass
class Study:
    """Each method is one form of the command."""

    inspection: Inspection
    log: Log
    description: str
    budget: int
    page: int
    as_json: bool

    def show_overview(self) -> None:
        overview = self._overview(
            judged_timeline(self.inspection, self.log),
            lambda built: json_text(built) if self.as_json else "\n".join(view.overview_lines(built)),
        )
        print_result(self.as_json, overview, *view.overview_lines(overview))

    def show_timeline(self) -> None:
        events = list(map(view.shortened, judged_timeline(self.inspection, self.log)))
        self._print_page("Timeline" if events else "The timeline is empty.", {}, "timeline", events, view.event_text)

    def show_messages(self) -> None:
        steps = (step for step in self.inspection.steps.values() if not step.abandoned)
        # An option that the person picked is in the result of the question.
        said = [step for step in steps if step.kind == "person" or (step.action == "ask" and step.status == "ok")]
        width = min(MAX_MESSAGE, self.budget // 2)
        rows = [
            {"step": step.number, "via": step.tag or "asked", "text": one_line(step.output or step.text, width)}
            for step in said
        ]
        heading = "What the person said" if rows else "No person wrote in this session."
        self._print_page(heading, {}, "messages", rows, "{0[step]:>5} {0[via]}: {0[text]}".format)

    def show_unused(self) -> None:
        rows = [{"name": name, "description": one_line(text, 160)} for name, text in self.inspection.unused.items()]
        today = "The transcript lists no skills. Installed here today, and not used"
        heading = "Installed then, and not used" if self.inspection.listed else today
        heading = heading if rows else "No other skill is known to have been installed."
        self._print_page(heading, {}, "skills", rows, "  {0[name]}: {0[description]}".format)

    def show_rules(self, name: str) -> None:
        skill = self.inspection.skill(name)
        items: list[SkillFile | Check] = [*self.inspection.files(skill), *skill.checks]
        heading, about = self._about(name)
        self._print_page(
            heading + "\nA rule without a mark is for you to check: retro can see nothing of it." * bool(skill.checks),
            about,
            "items",
            items,
            lambda item: view.check_text(item) if isinstance(item, Check) else view.file_text(item),
        )

    def show_text(self, name: str) -> None:
        lines = self.inspection.skill(name).definition.lines
        numbered = [
            f"{number:>4} {line[:MAX_LINE]}{'…' * (len(line) > MAX_LINE)}".rstrip()
            for number, line in enumerate(lines, 1)
        ]
        self._print_page(*self._about(name), "lines", numbered, str)

    def take_note(self, note: str) -> None:
        if note == "-":
            note = decode_text(sys.stdin.buffer.read(MAX_TEXT_FILE_BYTES))
        elif note and not note.lstrip().startswith(("{", "[")):
            note = read_text(note)
        name, verdict = record(self.inspection, self.log, parse_entry(note))
        lines = [f"Logged as {name}.", *(view.verdict_lines(verdict) if verdict else ())]
        print_result(self.as_json, {"id": name, "verdict": verdict}, *lines)

    def read_back(self) -> None:
        log = self.log
        entries = [{"id": key, "replaced": key in log.replaced, "entry": note} for key, note in log.entries.items()]
        document = {"log": str(log.path), "entries": entries, "damaged_lines": log.damaged}
        print_result(self.as_json, document, *view.log_lines(log))
        if not log.read_back:
            log.append(None)

    def show_report(self, out: str | None) -> None:
        synthesis = synthesise(self.inspection, self.log)
        if self.log.entries and not synthesis.summary:
            raise RetroError("The log has no summary after its last finding. Read it back with --log, and log one.")

        def document(overview: view.Overview) -> dict[str, object]:
            facts = {key: getattr(overview, key) for key in REPORTED}
            return msgspec.structs.asdict(synthesis) | facts | {"skills": [skill.name for skill in overview.skills]}

        overview = self._overview(
            synthesis.timeline,
            lambda built: json_text(document(built)) if self.as_json else "\n".join(report_lines(built, synthesis)),
        )
        lines = report_lines(overview, synthesis)
        if out:
            save_out(out, "\n".join([*lines, ""]).encode("utf-8", "replace"))
        print_result(self.as_json, document(overview), *lines)

    def _overview(self, timeline: Sequence[Event], text: Callable[[view.Overview], str]) -> view.Overview:
        build = functools.partial(view.overview_of, self.inspection, timeline, self.log, self.description)
        return within_budget(build, text, self.budget, MOST_ITEMS)

    def _about(self, name: str) -> tuple[str, dict[str, str]]:
        definition = self.inspection.skill(name).definition
        about = {"skill": definition.skill, "file": definition.file, "definition": SOURCES[definition.source]}
        return f"{definition.skill}  {definition.file} ({about['definition']})", about

    def _print_page(
        self, heading: str, about: dict[str, str], key: str, items: Sequence[Item], text: Callable[[Item], str]
    ) -> None:
        # In the printed object an item stands two levels deep.
        measured = (lambda item: json_text([[item]])) if self.as_json else text
        shown, pages = page_of(items, measured, self.budget, self.page)
        more = [f"Page {self.page} of {pages}; --page {self.page + 1} is next."] * (self.page < pages)
        document = {"session": self.inspection.session.id, **about, key: shown, "page": self.page, "pages": pages}
        print_result(self.as_json, document, styled(heading, "strong"), *map(text, shown), *more)
