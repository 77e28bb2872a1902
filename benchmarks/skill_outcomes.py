"""How often a run's outcome agrees with a label given without seeing it.

    python benchmarks/skill_outcomes.py sample --seed 2 --runs 60 --out sheets HOME...
    python benchmarks/skill_outcomes.py score sheets labels.tsv

A HOME is a folder of transcripts. `sample` writes a sheet for each run, with its steps and the person's next messages,
and a README.md that defines the outcomes. No sheet holds retro's answer. `score` reads lines of "sheet<TAB>outcome".
Both use a temporary home and index.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import itertools
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import enter_home

from agent_retro.agents.model import Session, Step
from agent_retro.base.text import one_line
from agent_retro.cli.open_history import open_history
from agent_retro.history.history import History
from agent_retro.history.scope import Scope
from agent_retro.signals.skills import SkillStart
from agent_retro.skills.health import skill_health
from agent_retro.skills.outcomes import OUTCOMES
from agent_retro.skills.spans import Span, find_spans, threads_of

MANIFEST = "sample.json"
FIRST_STEPS, LAST_STEPS, STEPS_AFTER, MESSAGES_AFTER = 8, 22, 8, 2

README = """\
# Label the outcome of each run

Each sheet is one run of a skill: the request, the run's steps, and what came next. Of a long run it shows the start,
the end, and between them the person's messages and the flagged calls that were not run again. A command can fail
without a flag, so read its output. Judge the work in the run's own steps, not what the agent did before the skill
started. Only the first message after the run counts; the rest is there to explain it.

Give the first outcome that fits:

1. `corrected`: during the run or in their first message after it, the person says that something the run did or
   proposed is wrong, unwanted or incomplete. An answer to the agent's question, a new wish or a neutral question is no
   correction.
2. `failed`: the run did not deliver. The skill did not load, the agent gave up or was left blocked, or the person
   reports, during it or in their first message after it, that the result does not work.
3. `interrupted`: the person stopped the run before it finished, without saying that it was wrong.
4. `partial`: it delivered some of its work, and left a failing check or a blocked step behind. An error that it
   recovered from does not count.
5. `success`: it finished, and something confirms the result. A check passed, or a commit, push or pull request went
   through, after its last change to code; or the person approved it or built on it; or it ran in a sub-agent or
   forked, and handed back its result.
6. `unknown`: nothing confirms or contradicts it. The transcript stops mid-run, or the model's API cut it off, or it
   finished unverified and the person said nothing or turned to something unrelated.

Write one line for each sheet into a file: the sheet's name without `.md`, a tab, and the outcome.
"""


def sample(homes: list[Path], seed: int, runs: int, out: Path, excluded: list[Path]) -> None:
    """Takes runs from the homes in turn, so that no project dominates, and only one of those that overlap."""
    taken = [entry for folder in excluded for entry in _manifest(folder)]
    shuffler, piles = random.Random(seed), []
    for home in homes:
        with _history(home) as history:
            pile = [(_entry(home, owner, span), _sheet(owner, span, after)) for owner, span, after in _spans(history)]
        shuffler.shuffle(pile)
        piles.append(pile)
    chosen = []
    for entry, sheet in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*piles))):
        if len(chosen) < runs and not any(_overlap(entry, other) for other in taken):
            taken.append(entry)
            chosen.append((entry, sheet))
    shuffler.shuffle(chosen)
    out.mkdir(parents=True, exist_ok=True)
    for number, (entry, sheet) in enumerate(chosen, 1):
        entry["sheet"] = f"{number:02}"
        (out / f"{number:02}.md").write_text(sheet, encoding="utf-8")
    (out / "README.md").write_text(README, encoding="utf-8")
    (out / MANIFEST).write_text(json.dumps({"version": 1, "runs": [entry for entry, _ in chosen]}, indent=1))
    print(f"Wrote {len(chosen)} sheets from {len({entry['home'] for entry, _ in chosen})} homes to {out}.")


def score(folder: Path, labels_file: Path) -> None:
    entries = _manifest(folder)
    rows = [line.split() for line in labels_file.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    labels = {row[0].removesuffix(".md").zfill(2): row[1].lower() for row in rows if len(row) > 1}
    if lacking := [entry["sheet"] for entry in entries if labels.get(entry["sheet"]) not in OUTCOMES]:
        sys.exit(f"These sheets have no label among {', '.join(OUTCOMES)}: {', '.join(lacking)}")
    answers = {}
    for home in dict.fromkeys(entry["home"] for entry in entries):
        with _history(Path(home)) as history:
            answers |= {(run.session, run.step, run.skill): run for run in skill_health(history).runs}
    agreed = 0
    for entry in entries:
        run, label = answers.get((entry["session"], entry["step"], entry["skill"])), labels[entry["sheet"]]
        if run and run.outcome == label:
            agreed += 1
        else:
            print(f"{entry['sheet']}  labelled {label}, retro: {f'{run.outcome} ({run.reason})' if run else 'no run'}")
    counts = collections.Counter(labels[entry["sheet"]] for entry in entries)
    (commonest, most), total = counts.most_common(1)[0], len(entries)
    print("Labels: " + ", ".join(f"{outcome} {number}" for outcome, number in counts.most_common()))
    print(f"retro agrees on {agreed} of {total} ({agreed / total:.0%}).")
    print(f'Always answering "{commonest}" agrees on {most} ({most / total:.0%}).')


def _history(home: Path) -> contextlib.AbstractContextManager[History]:
    return open_history(Scope(sources=(str(home),)), required=False, quiet=True)


def _manifest(folder: Path) -> list[dict]:
    return json.loads((folder / MANIFEST).read_text())["runs"]


def _spans(history: History) -> Iterator[tuple[Session, Span, list[Step]]]:
    for session in history.sessions():
        if starts := [start for _, start in history.signals(SkillStart, session)]:
            threads = threads_of(history.steps(session))
            for span in find_spans(session, threads, starts, frozenset()):
                yield session, span, [s for s in threads[span.first.thread] if s.number > span.steps[-1].number]


def _entry(home: Path, session: Session, span: Span) -> dict:
    place = {"session": session.id, "step": span.first.number, "last": span.steps[-1].number}
    return {"home": str(home), "skill": span.start.name, **place}


def _overlap(first: dict, other: dict) -> bool:
    return first["session"] == other["session"] and first["step"] <= other["last"] and other["step"] <= first["last"]


def _sheet(session: Session, span: Span, after: list[Step]) -> str:
    where = "a sub-agent" if session.threads[span.first.thread].kind == "subagent" else "the main conversation"
    lines = [f"# A run of {span.start.name}, in {where} ({session.agent})", "", "## The request"]
    lines.append(_line(session, span.intent) if span.intent else "(none in the transcript)")
    if earlier := [step for step in span.lead_in if step.kind == "call"]:
        edits = sum(step.action in ("edit", "write") for step in earlier)
        lines.append(f"(The agent made {len(earlier)} calls, {edits} of them edits, before the skill started.)")
    lines += ["", "## The run"]
    for shown, steps in itertools.groupby(span.steps, lambda step: _is_shown(span, step)):
        lines += [_line(session, step, step is span.closing) for step in steps] if shown else ["…"]
    lines += ["", "## What came next"]
    messages = [step for step in after[STEPS_AFTER:] if step.kind == "person"]
    wanted = max(0, MESSAGES_AFTER - sum(step.kind == "person" for step in after[:STEPS_AFTER]))
    lines += [_line(session, step) for step in after[:STEPS_AFTER]] or ["(The transcript ends here.)"]
    lines += [f"…\n{_line(session, step)}" for step in messages[:wanted]]
    return "\n".join(lines) + "\n"


def _is_shown(span: Span, step: Step) -> bool:
    near_edge = step.number < span.first.number + FIRST_STEPS or step.number > span.steps[-1].number - LAST_STEPS
    if near_edge or step.kind in ("person", "interrupt"):
        return True
    flagged = step.status in ("error", "refused", "interrupted")
    return flagged and not any(
        other.text == step.text for other in span.steps if other.number > step.number and step.text
    )


def _line(session: Session, step: Step, closing: bool = False) -> str:
    width = 900 if closing or step.kind == "person" else 60 if step.kind == "notice" else 170
    label = step.tool or (step.kind.upper() if step.kind == "person" else step.kind) + f" ({step.tag})" * bool(step.tag)
    flag = f" [{step.status}]" if step.status not in ("", "ok") else ""
    subject = " ".join(filter(None, (step.name * (step.tag != "command"), session.relative(step.path), step.text)))
    line = f"{step.number} {label}{flag}: {_ends(subject, width)}"
    if step.output and (flag or step.action in ("shell", "skill", "agent", "ask")):
        line += f"\n      -> {_ends(step.output, 400 if step.action == 'skill' else 170)}"
    return line


def _ends(text: str, width: int) -> str:
    text = one_line(text, len(text) + 1)
    return text if len(text) <= width else f"{text[: width // 2]} … {text[-width // 2 :]}"


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    actions = parser.add_subparsers(dest="action", required=True)
    sampling = actions.add_parser("sample")
    sampling.add_argument("homes", nargs="+", type=path)
    sampling.add_argument("--seed", type=int, required=True)
    sampling.add_argument("--runs", type=int, default=60)
    sampling.add_argument("--out", type=path, required=True)
    sampling.add_argument("--exclude", type=path, action="append", default=[], help="the folder of an earlier sample")
    scoring = actions.add_parser("score")
    scoring.add_argument("folder", type=path)
    scoring.add_argument("labels", type=path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        enter_home(home)
        if given.action == "sample":
            sample(given.homes, given.seed, given.runs, given.out, given.exclude)
        else:
            score(given.folder, given.labels)


if __name__ == "__main__":
    main()
